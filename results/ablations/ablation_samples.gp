# 'With several points, these are medians.'
# Run gnuplot on this file, in its folder.
set encoding utf8
name = 'ablation_samples'
data = name.'.dat'
paler(c, s) = (sum [i=0:2] int((c >> 8*i & 255)*(1 - s) + 255*s) << 8*i)
do for [type in 'svg pdf png'] {
if (type eq 'svg') { set terminal svg size 660,329 font 'DejaVu Sans,Ubuntu,sans-serif,12' background 'white' }
if (type eq 'pdf') { set terminal pdfcairo size 660/96.,329/96. font 'Ubuntu,9' fontscale 0.75 pointscale 0.75 linewidth 1.1 }
if (type eq 'png') { set terminal pngcairo size 660*1.5,329*1.5 font 'Ubuntu,9' fontscale 1.5 pointscale 1.5 linewidth 1.5 }
set output name.'.'.type
set multiplot

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.1152; set rmargin at screen 0.4727; set tmargin at screen 0.6778; set bmargin at screen 0.1581
set label 'samples' at screen 0.2939,0.0456 center; set label 'lid pca' at screen 0.0197,0.4179 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [5.0804719:113.3753]; set xtics ('1' 1, '2' 2, '5' 5, '10' 10, '20' 20, '50' 50, '100' 100, '200' 200, '500' 500)
set logscale y; set yrange [4.1902968:113.35712]; set ytics ('1' 1, '2' 2, '5' 5, '10' 10, '20' 20, '50' 50, '100' 100, '200' 200, '500' 500)
plot data index 0 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 0 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 0 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset key; unset label; set title '' offset 0,-0.6
set lmargin at screen 0.6152; set rmargin at screen 0.9727; set tmargin at screen 0.6778; set bmargin at screen 0.1581
set label 'samples' at screen 0.7939,0.0456 center; set label 'lid stanczuk' at screen 0.5197,0.4179 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
set logscale x; set xrange [5.0804719:113.3753]; set xtics ('1' 1, '2' 2, '5' 5, '10' 10, '20' 20, '50' 50, '100' 100, '200' 200, '500' 500)
unset logscale y; set yrange [2764.8:3379.2]; set ytics 200
plot data index 1 using 1:2 with lines lw 1.5 lc rgb '#0072b2', \
  data index 1 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 1 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2'

unset title; unset label; unset border; unset tics; unset logscale; set size noratio
set lmargin at screen 0; set rmargin at screen 1; set tmargin at screen 1; set bmargin at screen 0
set key reverse Left samplen 2
set label 'Two estimators against their number of samples K, at t = 4. The model is' at screen 0.5,0.9574 center noenhanced
set label 'google/ddpm-cifar10-32.' at screen 0.5,0.8906 center noenhanced
plot [0:1] [0:1] 2 notitle, \
  keyentry with points pt 6 ps 0.8 lw 1.3 lc rgb '#555555' title 'bound or unresolved' at screen 0.4470,0.8176
unset multiplot
unset output
}
