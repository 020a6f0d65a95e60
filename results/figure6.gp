# 'The first generated image, and medians if there are more, by the paper’s recipe. A hollow marker is a bound, or a value that its method cannot resolve.'
# Run gnuplot on this file, in its folder.
set encoding utf8
name = 'figure6'
data = name.'.dat'
paler(c, s) = (sum [i=0:2] int((c >> 8*i & 255)*(1 - s) + 255*s) << 8*i)
do for [type in 'svg pdf png'] {
if (type eq 'svg') { set terminal svg size 1320,562 font 'DejaVu Sans,Ubuntu,sans-serif,12' background 'white' }
if (type eq 'pdf') { set terminal pdfcairo size 1320/96.,562/96. font 'Ubuntu,9' fontscale 0.75 pointscale 0.75 linewidth 1.1 }
if (type eq 'png') { set terminal pngcairo size 1320*1.5,562*1.5 font 'Ubuntu,9' fontscale 1.5 pointscale 1.5 linewidth 1.5 }
set output name.'.'.type
set multiplot

unset key; unset label; set title 'Generated image x_0' offset 0,-0.6
set lmargin at screen 0.0152; set rmargin at screen 0.2348; set tmargin at screen 0.8505; set bmargin at screen 0.4751
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
plot 'figure6_image1.png' binary filetype=png with rgbimage

unset key; unset label; set title 'Its Tweedie projection' offset 0,-0.6
set lmargin at screen 0.2652; set rmargin at screen 0.4848; set tmargin at screen 0.8505; set bmargin at screen 0.4751
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
plot 'figure6_image2.png' binary filetype=png with rgbimage

unset key; unset label; set title 'Condition number' offset 0,-0.6
set lmargin at screen 0.5576; set rmargin at screen 0.7364; set tmargin at screen 0.8505; set bmargin at screen 0.5463
set label 'timestep t' at screen 0.6470,0.4804 center; set label 'κ' at screen 0.5098,0.6984 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [1.3960674:1146.0764]; set xtics ('1' 1, '3' 3, '10' 10, '30' 30, '100' 100, '300' 300, '1000' 1000, '3000' 3000)
unset logscale y; set yrange [-0.70790763:12.506368]; set ytics 5
plot data index 0 using 1:2 with lines lw 1.5 lc rgb '#555555', \
  data index 0 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 0 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#555555'

unset key; unset label; set title 'Dimension' offset 0,-0.6
set lmargin at screen 0.8076; set rmargin at screen 0.9864; set tmargin at screen 0.8505; set bmargin at screen 0.5463
set label 'timestep t' at screen 0.8970,0.4804 center; set label 'estimate ÷ D' at screen 0.7598,0.6984 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [3.0871399:388.7093]; set xtics ('1' 1, '3' 3, '10' 10, '30' 30, '100' 100, '300' 300)
unset logscale y; set yrange [-0.800197:1.1018979]; set ytics 0.5
plot data index 1 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 1 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 1 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2', \
  data index 2 using 1:2 with lines lw 1.5 lc rgb '#d55e00', \
  data index 2 using 1:2 with points pt 5 ps 0.8 lc rgb 'white', \
  data index 2 using 1:2:($3 > 0 ? 5 : 4) with points pt variable ps 0.8 lw 1.3 lc rgb '#d55e00', \
  data index 3 using 1:2 with lines lw 1.5 lc rgb '#009e73', \
  data index 3 using 1:2 with points pt 9 ps 0.8 lc rgb 'white', \
  data index 3 using 1:2:($3 > 0 ? 9 : 8) with points pt variable ps 0.8 lw 1.3 lc rgb '#009e73', \
  data index 4 using 1:2 with lines lw 1.5 lc rgb '#cc79a7', \
  data index 4 using 1:2 with points pt 11 ps 0.8 lc rgb 'white', \
  data index 4 using 1:2:($3 > 0 ? 11 : 10) with points pt variable ps 0.8 lw 1.3 lc rgb '#cc79a7'

unset key; unset label; set title 'Basins' offset 0,-0.6
set lmargin at screen 0.0576; set rmargin at screen 0.2364; set tmargin at screen 0.3968; set bmargin at screen 0.0925
set label 'timestep t' at screen 0.1470,0.0267 center; set label 'count' at screen 0.0098,0.2447 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [3.1631646:252.91128]; set xtics ('1' 1, '3' 3, '10' 10, '30' 30, '100' 100, '300' 300)
unset logscale y; set yrange [-0.48:8.48]; set ytics 2
plot data index 5 using 1:2 with lines lw 1.5 lc rgb '#555555', \
  data index 5 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 5 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#555555'

unset key; unset label; set title 'κ on the dimension grid' offset 0,-0.6
set lmargin at screen 0.3076; set rmargin at screen 0.4864; set tmargin at screen 0.3968; set bmargin at screen 0.0925
set label 'timestep t' at screen 0.3970,0.0267 center; set label 'κ' at screen 0.2598,0.2447 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [3.0871399:388.7093]; set xtics ('1' 1, '3' 3, '10' 10, '30' 30, '100' 100, '300' 300)
unset logscale y; set yrange [-0.68764787:12.148446]; set ytics 5
plot data index 6 using 1:2 with lines lw 1.5 lc rgb '#555555', \
  data index 6 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 6 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#555555'

unset key; unset label; set title 'Plateau' offset 0,-0.6
set lmargin at screen 0.5576; set rmargin at screen 0.7364; set tmargin at screen 0.3968; set bmargin at screen 0.0925
set label 'timestep t' at screen 0.6470,0.0267 center; set label 'Π ÷ D' at screen 0.5098,0.2447 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [1.4806913:405.21614]; set xtics ('1' 1, '3' 3, '10' 10, '30' 30, '100' 100, '300' 300)
unset logscale y; set yrange [-0.06:1.06]; set ytics 0.2
plot data index 7 using 1:2 with lines lw 1.5 lc rgb '#555555', \
  data index 7 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 7 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#555555'

unset key; unset label; set title 'Dimension at t = 4' offset 0,-0.6
set lmargin at screen 0.8076; set rmargin at screen 0.9864; set tmargin at screen 0.3968; set bmargin at screen 0.0925
set label 'estimator' at screen 0.8970,0.0267 center; set label 'estimate ÷ D' at screen 0.7598,0.2447 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.5:3.5]; set xtics ('FLIPD' 0, 'Stanczuk' 1, 'Yeats' 2, 'PCA' 3)
unset logscale y; set yrange [-0.06:1.06]; set ytics 0.2
plot data index 8 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 8 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2', \
  data index 9 using 1:2 with points pt 5 ps 0.8 lc rgb 'white', \
  data index 9 using 1:2:($3 > 0 ? 5 : 4) with points pt variable ps 0.8 lw 1.3 lc rgb '#d55e00', \
  data index 10 using 1:2 with points pt 9 ps 0.8 lc rgb 'white', \
  data index 10 using 1:2:($3 > 0 ? 9 : 8) with points pt variable ps 0.8 lw 1.3 lc rgb '#009e73', \
  data index 11 using 1:2 with points pt 11 ps 0.8 lc rgb 'white', \
  data index 11 using 1:2:($3 > 0 ? 11 : 10) with points pt variable ps 0.8 lw 1.3 lc rgb '#cc79a7'

unset title; unset label; unset border; unset tics; unset logscale; set size noratio
set lmargin at screen 0; set rmargin at screen 1; set tmargin at screen 1; set bmargin at screen 0
set key reverse Left samplen 2
set label 'Figure 6. The probe of google/ddpm-cifar10-32.' at screen 0.5,0.9751 center noenhanced
plot [0:1] [0:1] 2 notitle, \
  keyentry with points pt 7 ps 0.8 lc rgb '#0072b2' title 'FLIPD' at screen 0.1856,0.9324, \
  keyentry with points pt 5 ps 0.8 lc rgb '#d55e00' title 'Stanczuk' at screen 0.3295,0.9324, \
  keyentry with points pt 9 ps 0.8 lc rgb '#009e73' title 'Yeats' at screen 0.4735,0.9324, \
  keyentry with points pt 11 ps 0.8 lc rgb '#cc79a7' title 'PCA' at screen 0.6174,0.9324, \
  keyentry with points pt 6 ps 0.8 lw 1.3 lc rgb '#555555' title 'bound or unresolved' at screen 0.7614,0.9324
unset multiplot
unset output
}
