# 'With several points, these are medians.'
# Run gnuplot on this file, in its folder.
set encoding utf8
name = 'ablation_training'
data = name.'.dat'
paler(c, s) = (sum [i=0:2] int((c >> 8*i & 255)*(1 - s) + 255*s) << 8*i)
do for [type in 'svg pdf png'] {
if (type eq 'svg') { set terminal svg size 990,329 font 'DejaVu Sans,Ubuntu,sans-serif,12' background 'white' }
if (type eq 'pdf') { set terminal pdfcairo size 990/96.,329/96. font 'Ubuntu,9' fontscale 0.75 pointscale 0.75 linewidth 1.1 }
if (type eq 'png') { set terminal pngcairo size 990*1.5,329*1.5 font 'Ubuntu,9' fontscale 1.5 pointscale 1.5 linewidth 1.5 }
set output name.'.'.type
set multiplot

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.0768; set rmargin at screen 0.3152; set tmargin at screen 0.6778; set bmargin at screen 0.1581
set label 'epochs' at screen 0.1960,0.0456 center; set label 'lid flipd' at screen 0.0131,0.4179 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [1.54357:194.35465]; set xtics ('1' 1, '3' 3, '10' 10, '30' 30, '100' 100, '300' 300)
unset logscale y; set yrange [318.95:495.57688]; set ytics 50
plot data index 0 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 0 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 0 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.4101; set rmargin at screen 0.6485; set tmargin at screen 0.6778; set bmargin at screen 0.1581
set label 'epochs' at screen 0.5293,0.0456 center; set label 'plateau' at screen 0.3465,0.4179 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [1.54357:194.35465]; set xtics ('1' 1, '3' 3, '10' 10, '30' 30, '100' 100, '300' 300)
set logscale y; set yrange [31.779827:131.04828]; set ytics ('10' 10, '20' 20, '50' 50, '100' 100, '200' 200, '500' 500)
plot data index 1 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 1 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 1 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.7434; set rmargin at screen 0.9818; set tmargin at screen 0.6778; set bmargin at screen 0.1581
set label 'epochs' at screen 0.8626,0.0456 center; set label 'chamfer' at screen 0.6798,0.4179 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [1.54357:194.35465]; set xtics ('1' 1, '3' 3, '10' 10, '30' 30, '100' 100, '300' 300)
unset logscale y; set yrange [0.29415499:0.70617302]; set ytics 0.1
plot data index 2 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 2 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 2 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset title; unset label; unset border; unset tics; unset logscale; set size noratio
set lmargin at screen 0; set rmargin at screen 1; set tmargin at screen 1; set bmargin at screen 0
set key reverse Left samplen 2
set label 'FLIPD at t = 4, Π at t = 2 and the chamfer distance of a whole cloud, against the length of training. The model is Luo and Hu’s, on' at screen 0.5,0.9574 center noenhanced
set label 'the five shapes.' at screen 0.5,0.8906 center noenhanced
plot [0:1] [0:1] 2 notitle, \
  keyentry with points pt 6 ps 0.8 lw 1.3 lc rgb '#555555' title 'bound or unresolved' at screen 0.4646,0.8176
unset multiplot
unset output
}
