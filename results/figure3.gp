# 'Medians over each class’s clouds, from the exact Jacobian. A step contracts if ρ < 1.'
# Run gnuplot on this file, in its folder.
set encoding utf8
name = 'figure3'
data = name.'.dat'
paler(c, s) = (sum [i=0:2] int((c >> 8*i & 255)*(1 - s) + 255*s) << 8*i)
do for [type in 'svg pdf png'] {
if (type eq 'svg') { set terminal svg size 660,329 font 'DejaVu Sans,Ubuntu,sans-serif,12' background 'white' }
if (type eq 'pdf') { set terminal pdfcairo size 660/96.,329/96. font 'Ubuntu,9' fontscale 0.75 pointscale 0.75 linewidth 1.1 }
if (type eq 'png') { set terminal pngcairo size 660*1.5,329*1.5 font 'Ubuntu,9' fontscale 1.5 pointscale 1.5 linewidth 1.5 }
set output name.'.'.type
set multiplot

unset key; unset label; set title 'Condition number' offset 0,-0.6
set lmargin at screen 0.1152; set rmargin at screen 0.4727; set tmargin at screen 0.6778; set bmargin at screen 0.1581
set label 'timestep t' at screen 0.2939,0.0456 center; set label 'κ' at screen 0.0197,0.4179 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-3.82:104.82]; set xtics 20
set logscale y; set yrange [3.3556548:16625.222]; set ytics ('1' 1, '10' 10, '100' 100, '1000' 1000, '10000' 10000)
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
  data index 4 using 1:2 with lines lw 1.5 lc rgb '#e69f00', \
  data index 4 using 1:2 with points pt 13 ps 0.8 lc rgb 'white', \
  data index 4 using 1:2:($3 > 0 ? 13 : 12) with points pt variable ps 0.8 lw 1.3 lc rgb '#e69f00'

unset key; unset label; set title 'Contraction rate' offset 0,-0.6
set lmargin at screen 0.6152; set rmargin at screen 0.9727; set tmargin at screen 0.6778; set bmargin at screen 0.1581
set label 'timestep t' at screen 0.7939,0.0456 center; set label 'ρ' at screen 0.5197,0.4179 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-3.82:104.82]; set xtics 20
unset logscale y; set yrange [-0.0039147673:0.06916089]; set ytics 0.02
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
  data index 9 using 1:2 with lines lw 1.5 lc rgb '#e69f00', \
  data index 9 using 1:2 with points pt 13 ps 0.8 lc rgb 'white', \
  data index 9 using 1:2:($3 > 0 ? 13 : 12) with points pt variable ps 0.8 lw 1.3 lc rgb '#e69f00'

unset title; unset label; unset border; unset tics; unset logscale; set size noratio
set lmargin at screen 0; set rmargin at screen 1; set tmargin at screen 1; set bmargin at screen 0
set key reverse Left samplen 2
set label 'Figure 3. Conditioning and contraction along the chain.' at screen 0.5,0.9574 center noenhanced
plot [0:1] [0:1] 2 notitle, \
  keyentry with points pt 7 ps 0.8 lc rgb '#0072b2' title 'sphere' at screen 0.1591,0.8845, \
  keyentry with points pt 5 ps 0.8 lc rgb '#d55e00' title 'torus' at screen 0.4470,0.8845, \
  keyentry with points pt 9 ps 0.8 lc rgb '#009e73' title 'swiss roll' at screen 0.7348,0.8845, \
  keyentry with points pt 11 ps 0.8 lc rgb '#cc79a7' title 'trefoil' at screen 0.1591,0.8176, \
  keyentry with points pt 13 ps 0.8 lc rgb '#e69f00' title 'two spheres' at screen 0.4470,0.8176
unset multiplot
unset output
}
