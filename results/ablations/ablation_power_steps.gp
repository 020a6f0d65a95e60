# 'With several points, these are medians.'
# Run gnuplot on this file, in its folder.
set encoding utf8
name = 'ablation_power_steps'
data = name.'.dat'
paler(c, s) = (sum [i=0:2] int((c >> 8*i & 255)*(1 - s) + 255*s) << 8*i)
do for [type in 'svg pdf png'] {
if (type eq 'svg') { set terminal svg size 990,307 font 'DejaVu Sans,Ubuntu,sans-serif,12' background 'white' }
if (type eq 'pdf') { set terminal pdfcairo size 990/96.,307/96. font 'Ubuntu,9' fontscale 0.75 pointscale 0.75 linewidth 1.1 }
if (type eq 'png') { set terminal pngcairo size 990*1.5,307*1.5 font 'Ubuntu,9' fontscale 1.5 pointscale 1.5 linewidth 1.5 }
set output name.'.'.type
set multiplot

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.0768; set rmargin at screen 0.3152; set tmargin at screen 0.7264; set bmargin at screen 0.1694
set label 'steps' at screen 0.1960,0.0489 center; set label 'sigma max' at screen 0.0131,0.4479 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [4.061262:196.98311]; set xtics ('1' 1, '2' 2, '5' 5, '10' 10, '20' 20, '50' 50, '100' 100, '200' 200, '500' 500)
unset logscale y; set yrange [49.481507:60.203864]; set ytics 2
plot data index 0 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 0 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 0 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.4101; set rmargin at screen 0.6485; set tmargin at screen 0.7264; set bmargin at screen 0.1694
set label 'steps' at screen 0.5293,0.0489 center; set label 'sigma min' at screen 0.3465,0.4479 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [4.061262:196.98311]; set xtics ('1' 1, '2' 2, '5' 5, '10' 10, '20' 20, '50' 50, '100' 100, '200' 200, '500' 500)
set logscale y; set yrange [1.5508862:11.009576]; set ytics ('1' 1, '2' 2, '5' 5, '10' 10, '20' 20, '50' 50)
plot data index 1 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 1 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 1 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.7434; set rmargin at screen 0.9818; set tmargin at screen 0.7264; set bmargin at screen 0.1694
set label 'steps' at screen 0.8626,0.0489 center; set label 'kappa' at screen 0.6798,0.4479 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [4.061262:196.98311]; set xtics ('1' 1, '2' 2, '5' 5, '10' 10, '20' 20, '50' 50, '100' 100, '200' 200, '500' 500)
set logscale y; set yrange [4.4990883:38.854489]; set ytics ('1' 1, '2' 2, '5' 5, '10' 10, '20' 20, '50' 50)
plot data index 2 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 2 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 2 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset title; unset label; unset border; unset tics; unset logscale; set size noratio
set lmargin at screen 0; set rmargin at screen 1; set tmargin at screen 1; set bmargin at screen 0
set key reverse Left samplen 2
set label 'The extreme singular values against the steps of power iteration, at t = 4. The model is google/ddpm-cifar10-32.' at screen 0.5,0.9544 center noenhanced
plot [0:1] [0:1] 2 notitle, \
  keyentry with points pt 6 ps 0.8 lw 1.3 lc rgb '#555555' title 'bound or unresolved' at screen 0.4646,0.8762
unset multiplot
unset output
}
