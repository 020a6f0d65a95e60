# 'The residual at each evaluation of the network, for each guidance scale w. A solver stops at the tolerance, or if it diverges.'
# Run gnuplot on this file, in its folder.
set encoding utf8
name = 'figure2'
data = name.'.dat'
paler(c, s) = (sum [i=0:2] int((c >> 8*i & 255)*(1 - s) + 255*s) << 8*i)
do for [type in 'svg pdf png'] {
if (type eq 'svg') { set terminal svg size 660,584 font 'DejaVu Sans,Ubuntu,sans-serif,12' background 'white' }
if (type eq 'pdf') { set terminal pdfcairo size 660/96.,584/96. font 'Ubuntu,9' fontscale 0.75 pointscale 0.75 linewidth 1.1 }
if (type eq 'png') { set terminal pngcairo size 660*1.5,584*1.5 font 'Ubuntu,9' fontscale 1.5 pointscale 1.5 linewidth 1.5 }
set output name.'.'.type
set multiplot

unset key; unset label; set title 'w = 0' offset 0,-0.6
set lmargin at screen 0.1152; set rmargin at screen 0.4727; set tmargin at screen 0.8185; set bmargin at screen 0.5257
set label 'iteration' at screen 0.2939,0.4623 center; set label 'residual |x − g(x)|' at screen 0.0197,0.6721 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-1.94:52.94]; set xtics 10
set logscale y; set yrange [4.0115611e-06:0.14795429]; set ytics ('10^{-6}' 1e-06, '10^{-5}' 1e-05, '0.0001' 0.0001, '0.001' 0.001, '0.01' 0.01, '0.1' 0.1)
plot data index 0 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 0 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 0 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2', \
  data index 1 using 1:2 with lines lw 1.5 lc rgb '#d55e00', \
  data index 1 using 1:2 with points pt 5 ps 0.8 lc rgb 'white', \
  data index 1 using 1:2:($3 > 0 ? 5 : 4) with points pt variable ps 0.8 lw 1.3 lc rgb '#d55e00', \
  data index 2 using 1:2 with lines lw 1.5 lc rgb '#009e73', \
  data index 2 using 1:2 with points pt 9 ps 0.8 lc rgb 'white', \
  data index 2 using 1:2:($3 > 0 ? 9 : 8) with points pt variable ps 0.8 lw 1.3 lc rgb '#009e73', \
  data index 3 using 1:2 with lines lw 1.5 lc rgb '#cc79a7', \
  data index 3 using 1:2 with points pt 11 ps 0.8 lc rgb 'white', \
  data index 3 using 1:2:($3 > 0 ? 11 : 10) with points pt variable ps 0.8 lw 1.3 lc rgb '#cc79a7', \
  data index 4 using 1:2 with lines lw 1.5 dt 2 lc rgb '#555555'

unset key; unset label; set title 'w = 2' offset 0,-0.6
set lmargin at screen 0.6152; set rmargin at screen 0.9727; set tmargin at screen 0.8185; set bmargin at screen 0.5257
set label 'iteration' at screen 0.7939,0.4623 center; set label 'residual |x − g(x)|' at screen 0.5197,0.6721 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-1.94:52.94]; set xtics 10
set logscale y; set yrange [4.2224219e-06:0.73148011]; set ytics ('10^{-6}' 1e-06, '10^{-5}' 1e-05, '0.0001' 0.0001, '0.001' 0.001, '0.01' 0.01, '0.1' 0.1)
plot data index 5 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 5 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 5 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2', \
  data index 6 using 1:2 with lines lw 1.5 lc rgb '#d55e00', \
  data index 6 using 1:2 with points pt 5 ps 0.8 lc rgb 'white', \
  data index 6 using 1:2:($3 > 0 ? 5 : 4) with points pt variable ps 0.8 lw 1.3 lc rgb '#d55e00', \
  data index 7 using 1:2 with lines lw 1.5 lc rgb '#009e73', \
  data index 7 using 1:2 with points pt 9 ps 0.8 lc rgb 'white', \
  data index 7 using 1:2:($3 > 0 ? 9 : 8) with points pt variable ps 0.8 lw 1.3 lc rgb '#009e73', \
  data index 8 using 1:2 with lines lw 1.5 lc rgb '#cc79a7', \
  data index 8 using 1:2 with points pt 11 ps 0.8 lc rgb 'white', \
  data index 8 using 1:2:($3 > 0 ? 11 : 10) with points pt variable ps 0.8 lw 1.3 lc rgb '#cc79a7', \
  data index 9 using 1:2 with lines lw 1.5 dt 2 lc rgb '#555555'

unset key; unset label; set title 'w = 6' offset 0,-0.6
set lmargin at screen 0.1152; set rmargin at screen 0.4727; set tmargin at screen 0.3818; set bmargin at screen 0.0890
set label 'iteration' at screen 0.2939,0.0257 center; set label 'residual |x − g(x)|' at screen 0.0197,0.2354 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-1.94:52.94]; set xtics 10
set logscale y; set yrange [3.8815833e-06:15814332]; set ytics ('10^{-6}' 1e-06, '0.001' 0.001, '1' 1, '1000' 1000, '10^{6}' 1e+06)
plot data index 10 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 10 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 10 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2', \
  data index 11 using 1:2 with lines lw 1.5 lc rgb '#d55e00', \
  data index 11 using 1:2 with points pt 5 ps 0.8 lc rgb 'white', \
  data index 11 using 1:2:($3 > 0 ? 5 : 4) with points pt variable ps 0.8 lw 1.3 lc rgb '#d55e00', \
  data index 12 using 1:2 with lines lw 1.5 lc rgb '#009e73', \
  data index 12 using 1:2 with points pt 9 ps 0.8 lc rgb 'white', \
  data index 12 using 1:2:($3 > 0 ? 9 : 8) with points pt variable ps 0.8 lw 1.3 lc rgb '#009e73', \
  data index 13 using 1:2 with lines lw 1.5 lc rgb '#cc79a7', \
  data index 13 using 1:2 with points pt 11 ps 0.8 lc rgb 'white', \
  data index 13 using 1:2:($3 > 0 ? 11 : 10) with points pt variable ps 0.8 lw 1.3 lc rgb '#cc79a7', \
  data index 14 using 1:2 with lines lw 1.5 dt 2 lc rgb '#555555'

unset key; unset label; set title 'w = 14' offset 0,-0.6
set lmargin at screen 0.6152; set rmargin at screen 0.9727; set tmargin at screen 0.3818; set bmargin at screen 0.0890
set label 'iteration' at screen 0.7939,0.0257 center; set label 'residual |x − g(x)|' at screen 0.5197,0.2354 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-1.94:52.94]; set xtics 10
set logscale y; set yrange [3.2549038e-06:4.0361314e+08]; set ytics ('10^{-6}' 1e-06, '0.001' 0.001, '1' 1, '1000' 1000, '10^{6}' 1e+06)
plot data index 15 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 15 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 15 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2', \
  data index 16 using 1:2 with lines lw 1.5 lc rgb '#d55e00', \
  data index 16 using 1:2 with points pt 5 ps 0.8 lc rgb 'white', \
  data index 16 using 1:2:($3 > 0 ? 5 : 4) with points pt variable ps 0.8 lw 1.3 lc rgb '#d55e00', \
  data index 17 using 1:2 with lines lw 1.5 lc rgb '#009e73', \
  data index 17 using 1:2 with points pt 9 ps 0.8 lc rgb 'white', \
  data index 17 using 1:2:($3 > 0 ? 9 : 8) with points pt variable ps 0.8 lw 1.3 lc rgb '#009e73', \
  data index 18 using 1:2 with lines lw 1.5 lc rgb '#cc79a7', \
  data index 18 using 1:2 with points pt 11 ps 0.8 lc rgb 'white', \
  data index 18 using 1:2:($3 > 0 ? 11 : 10) with points pt variable ps 0.8 lw 1.3 lc rgb '#cc79a7', \
  data index 19 using 1:2 with lines lw 1.5 dt 2 lc rgb '#555555'

unset title; unset label; unset border; unset tics; unset logscale; set size noratio
set lmargin at screen 0; set rmargin at screen 1; set tmargin at screen 1; set bmargin at screen 0
set key reverse Left samplen 2
set label 'Figure 2. Four solvers for one inverted DDIM step.' at screen 0.5,0.9760 center noenhanced
plot [0:1] [0:1] 2 notitle, \
  keyentry with points pt 7 ps 0.8 lc rgb '#0072b2' title 'Picard' at screen 0.1591,0.9349, \
  keyentry with points pt 5 ps 0.8 lc rgb '#d55e00' title 'Anderson' at screen 0.4470,0.9349, \
  keyentry with points pt 9 ps 0.8 lc rgb '#009e73' title 'NRI' at screen 0.7348,0.9349, \
  keyentry with points pt 11 ps 0.8 lc rgb '#cc79a7' title 'GNRI' at screen 0.1591,0.8973, \
  keyentry with lines lw 1.5 dt 2 lc rgb '#555555' title 'tolerance' at screen 0.4470,0.8973
unset multiplot
unset output
}
