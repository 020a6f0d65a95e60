# 'With several points, these are medians.'
# Run gnuplot on this file, in its folder.
set encoding utf8
name = 'ablation_timesteps'
data = name.'.dat'
paler(c, s) = (sum [i=0:2] int((c >> 8*i & 255)*(1 - s) + 255*s) << 8*i)
do for [type in 'svg pdf png'] {
if (type eq 'svg') { set terminal svg size 990,562 font 'DejaVu Sans,Ubuntu,sans-serif,12' background 'white' }
if (type eq 'pdf') { set terminal pdfcairo size 990/96.,562/96. font 'Ubuntu,9' fontscale 0.75 pointscale 0.75 linewidth 1.1 }
if (type eq 'png') { set terminal pngcairo size 990*1.5,562*1.5 font 'Ubuntu,9' fontscale 1.5 pointscale 1.5 linewidth 1.5 }
set output name.'.'.type
set multiplot

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.0768; set rmargin at screen 0.3152; set tmargin at screen 0.8505; set bmargin at screen 0.5463
set label 't' at screen 0.1960,0.4804 center; set label 'lid flipd' at screen 0.0131,0.6984 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [0.6695987:1194.7455]; set xtics ('0.1' 0.1, '1' 1, '10' 10, '100' 100, '1000' 1000)
unset logscale y; set yrange [-3392.7932:1566.4604]; set ytics 1000
plot data index 0 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 0 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 0 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.4101; set rmargin at screen 0.6485; set tmargin at screen 0.8505; set bmargin at screen 0.5463
set label 't' at screen 0.5293,0.4804 center; set label 'lid yeats' at screen 0.3465,0.6984 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [0.6695987:1194.7455]; set xtics ('0.1' 0.1, '1' 1, '10' 10, '100' 100, '1000' 1000)
set logscale y; set yrange [0.31250086:2100.8089]; set ytics ('0.1' 0.1, '1' 1, '10' 10, '100' 100, '1000' 1000)
plot data index 1 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 1 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 1 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.7434; set rmargin at screen 0.9818; set tmargin at screen 0.8505; set bmargin at screen 0.5463
set label 't' at screen 0.8626,0.4804 center; set label 'plateau' at screen 0.6798,0.6984 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [0.6695987:1194.7455]; set xtics ('0.1' 0.1, '1' 1, '10' 10, '100' 100, '1000' 1000)
unset logscale y; set yrange [1533.3902:3133.4983]; set ytics 500
plot data index 2 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 2 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 2 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.0768; set rmargin at screen 0.3152; set tmargin at screen 0.3968; set bmargin at screen 0.0925
set label 't' at screen 0.1960,0.0267 center; set label 'sigma max' at screen 0.0131,0.2447 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [0.6695987:1194.7455]; set xtics ('0.1' 0.1, '1' 1, '10' 10, '100' 100, '1000' 1000)
set logscale y; set yrange [2.518385:103.84611]; set ytics ('1' 1, '2' 2, '5' 5, '10' 10, '20' 20, '50' 50, '100' 100, '200' 200, '500' 500)
plot data index 3 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 3 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 3 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.4101; set rmargin at screen 0.6485; set tmargin at screen 0.3968; set bmargin at screen 0.0925
set label 't' at screen 0.5293,0.0267 center; set label 'rho' at screen 0.3465,0.2447 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [0.6695987:1194.7455]; set xtics ('0.1' 0.1, '1' 1, '10' 10, '100' 100, '1000' 1000)
set logscale y; set yrange [0.0097292447:0.50794556]; set ytics ('0.001' 0.001, '0.002' 0.002, '0.005' 0.005, '0.01' 0.01, '0.02' 0.02, '0.05' 0.05, '0.1' 0.1, '0.2' 0.2, '0.5' 0.5)
plot data index 4 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 4 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 4 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.7434; set rmargin at screen 0.9818; set tmargin at screen 0.3968; set bmargin at screen 0.0925
set label 't' at screen 0.8626,0.0267 center; set label 'kappa' at screen 0.6798,0.2447 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [0.6695987:1194.7455]; set xtics ('0.1' 0.1, '1' 1, '10' 10, '100' 100, '1000' 1000)
set logscale y; set yrange [2.9214145:13.63783]; set ytics ('1' 1, '2' 2, '5' 5, '10' 10, '20' 20, '50' 50)
plot data index 5 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 5 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 5 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset title; unset label; unset border; unset tics; unset logscale; set size noratio
set lmargin at screen 0; set rmargin at screen 1; set tmargin at screen 1; set bmargin at screen 0
set key reverse Left samplen 2
set label 'The paper’s estimates on a finer grid of timesteps. The model is google/ddpm-cifar10-32.' at screen 0.5,0.9751 center noenhanced
plot [0:1] [0:1] 2 notitle, \
  keyentry with points pt 6 ps 0.8 lw 1.3 lc rgb '#555555' title 'bound or unresolved' at screen 0.4646,0.9324
unset multiplot
unset output
}
