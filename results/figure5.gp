# 'Features above the band count. The one component that never dies is not drawn.'
# Run gnuplot on this file, in its folder.
set encoding utf8
name = 'figure5'
data = name.'.dat'
paler(c, s) = (sum [i=0:2] int((c >> 8*i & 255)*(1 - s) + 255*s) << 8*i)
do for [type in 'svg pdf png'] {
if (type eq 'svg') { set terminal svg size 1320,1327 font 'DejaVu Sans,Ubuntu,sans-serif,12' background 'white' }
if (type eq 'pdf') { set terminal pdfcairo size 1320/96.,1327/96. font 'Ubuntu,9' fontscale 0.75 pointscale 0.75 linewidth 1.1 }
if (type eq 'png') { set terminal pngcairo size 1320*1.5,1327*1.5 font 'Ubuntu,9' fontscale 1.5 pointscale 1.5 linewidth 1.5 }
set output name.'.'.type
set multiplot

unset key; unset label; set title 'sphere' offset 0,-0.6
set lmargin at screen 0.0152; set rmargin at screen 0.2348; set tmargin at screen 0.9367; set bmargin at screen 0.7777
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 0 using 1:2:(paler(0x0072b2, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'Its Tweedie projection' offset 0,-0.6
set lmargin at screen 0.2652; set rmargin at screen 0.4848; set tmargin at screen 0.9367; set bmargin at screen 0.7777
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 1 using 1:2:(paler(0x0072b2, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'FLIPD of the projection' offset 0,-0.6
set lmargin at screen 0.5576; set rmargin at screen 0.7364; set tmargin at screen 0.9367; set bmargin at screen 0.8078
set label 'timestep t' at screen 0.6470,0.7800 center; set label 'dimension of a point' at screen 0.5098,0.8723 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-3.82:104.82]; set xtics 20
unset logscale y; set yrange [0.88:3.12]; set ytics 0.5
plot data index 2 using 1:2:3 with filledcurves fs transparent solid 0.2 noborder lc rgb '#555555', \
  data index 3 using 1:2 with lines lw 2 lc rgb '#555555'

unset key; unset label; set title 'Diagram of the projection' offset 0,-0.6
set lmargin at screen 0.8076; set rmargin at screen 0.9864; set tmargin at screen 0.9367; set bmargin at screen 0.8078
set label 'birth' at screen 0.8970,0.7800 center; set label 'death' at screen 0.7598,0.8723 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.097975373:1.7308983]; set xtics 0.5
unset logscale y; set yrange [-0.12931558:2.2845752]; set ytics 0.5
plot data index 4 using 1:2:3 with filledcurves fs transparent solid 0.2 noborder lc rgb '#e69f00', \
  data index 5 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 5 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2', \
  data index 6 using 1:2 with points pt 5 ps 0.8 lc rgb 'white', \
  data index 6 using 1:2:($3 > 0 ? 5 : 4) with points pt variable ps 0.8 lw 1.3 lc rgb '#d55e00', \
  data index 7 using 1:2 with points pt 9 ps 0.8 lc rgb 'white', \
  data index 7 using 1:2:($3 > 0 ? 9 : 8) with points pt variable ps 0.8 lw 1.3 lc rgb '#009e73'

unset key; unset label; set title 'torus' offset 0,-0.6
set lmargin at screen 0.0152; set rmargin at screen 0.2348; set tmargin at screen 0.7445; set bmargin at screen 0.5855
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 8 using 1:2:(paler(0xd55e00, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'Its Tweedie projection' offset 0,-0.6
set lmargin at screen 0.2652; set rmargin at screen 0.4848; set tmargin at screen 0.7445; set bmargin at screen 0.5855
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 9 using 1:2:(paler(0xd55e00, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'FLIPD of the projection' offset 0,-0.6
set lmargin at screen 0.5576; set rmargin at screen 0.7364; set tmargin at screen 0.7445; set bmargin at screen 0.6157
set label 'timestep t' at screen 0.6470,0.5878 center; set label 'dimension of a point' at screen 0.5098,0.6801 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-3.82:104.82]; set xtics 20
unset logscale y; set yrange [0.86003941:3.4726371]; set ytics 0.5
plot data index 10 using 1:2:3 with filledcurves fs transparent solid 0.2 noborder lc rgb '#555555', \
  data index 11 using 1:2 with lines lw 2 lc rgb '#555555'

unset key; unset label; set title 'Diagram of the projection' offset 0,-0.6
set lmargin at screen 0.8076; set rmargin at screen 0.9864; set tmargin at screen 0.7445; set bmargin at screen 0.6157
set label 'birth' at screen 0.8970,0.5878 center; set label 'death' at screen 0.7598,0.6801 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.063774147:1.1266766]; set xtics 0.2
unset logscale y; set yrange [-0.09048171:1.5985102]; set ytics 0.5
plot data index 12 using 1:2:3 with filledcurves fs transparent solid 0.2 noborder lc rgb '#e69f00', \
  data index 13 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 13 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2', \
  data index 14 using 1:2 with points pt 5 ps 0.8 lc rgb 'white', \
  data index 14 using 1:2:($3 > 0 ? 5 : 4) with points pt variable ps 0.8 lw 1.3 lc rgb '#d55e00', \
  data index 15 using 1:2 with points pt 9 ps 0.8 lc rgb 'white', \
  data index 15 using 1:2:($3 > 0 ? 9 : 8) with points pt variable ps 0.8 lw 1.3 lc rgb '#009e73'

unset key; unset label; set title 'swiss roll' offset 0,-0.6
set lmargin at screen 0.0152; set rmargin at screen 0.2348; set tmargin at screen 0.5524; set bmargin at screen 0.3934
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 16 using 1:2:(paler(0x009e73, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'Its Tweedie projection' offset 0,-0.6
set lmargin at screen 0.2652; set rmargin at screen 0.4848; set tmargin at screen 0.5524; set bmargin at screen 0.3934
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 17 using 1:2:(paler(0x009e73, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'FLIPD of the projection' offset 0,-0.6
set lmargin at screen 0.5576; set rmargin at screen 0.7364; set tmargin at screen 0.5524; set bmargin at screen 0.4235
set label 'timestep t' at screen 0.6470,0.3956 center; set label 'dimension of a point' at screen 0.5098,0.4879 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-3.82:104.82]; set xtics 20
unset logscale y; set yrange [0.82408093:4.0062113]; set ytics 1
plot data index 18 using 1:2:3 with filledcurves fs transparent solid 0.2 noborder lc rgb '#555555', \
  data index 19 using 1:2 with lines lw 2 lc rgb '#555555'

unset key; unset label; set title 'Diagram of the projection' offset 0,-0.6
set lmargin at screen 0.8076; set rmargin at screen 0.9864; set tmargin at screen 0.5524; set bmargin at screen 0.4235
set label 'birth' at screen 0.8970,0.3956 center; set label 'death' at screen 0.7598,0.4879 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.081719134:1.4437047]; set xtics 0.5
unset logscale y; set yrange [-0.10857607:1.9181772]; set ytics 0.5
plot data index 20 using 1:2:3 with filledcurves fs transparent solid 0.2 noborder lc rgb '#e69f00', \
  data index 21 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 21 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2', \
  data index 22 using 1:2 with points pt 5 ps 0.8 lc rgb 'white', \
  data index 22 using 1:2:($3 > 0 ? 5 : 4) with points pt variable ps 0.8 lw 1.3 lc rgb '#d55e00', \
  data index 23 using 1:2 with points pt 9 ps 0.8 lc rgb 'white', \
  data index 23 using 1:2:($3 > 0 ? 9 : 8) with points pt variable ps 0.8 lw 1.3 lc rgb '#009e73'

unset key; unset label; set title 'trefoil' offset 0,-0.6
set lmargin at screen 0.0152; set rmargin at screen 0.2348; set tmargin at screen 0.3602; set bmargin at screen 0.2012
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 24 using 1:2:(paler(0xcc79a7, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'Its Tweedie projection' offset 0,-0.6
set lmargin at screen 0.2652; set rmargin at screen 0.4848; set tmargin at screen 0.3602; set bmargin at screen 0.2012
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 25 using 1:2:(paler(0xcc79a7, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'FLIPD of the projection' offset 0,-0.6
set lmargin at screen 0.5576; set rmargin at screen 0.7364; set tmargin at screen 0.3602; set bmargin at screen 0.2313
set label 'timestep t' at screen 0.6470,0.2035 center; set label 'dimension of a point' at screen 0.5098,0.2958 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-3.82:104.82]; set xtics 20
unset logscale y; set yrange [-1.5122192:3.8840202]; set ytics 1
plot data index 26 using 1:2:3 with filledcurves fs transparent solid 0.2 noborder lc rgb '#555555', \
  data index 27 using 1:2 with lines lw 2 lc rgb '#555555'

unset key; unset label; set title 'Diagram of the projection' offset 0,-0.6
set lmargin at screen 0.8076; set rmargin at screen 0.9864; set tmargin at screen 0.3602; set bmargin at screen 0.2313
set label 'birth' at screen 0.8970,0.2035 center; set label 'death' at screen 0.7598,0.2958 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.040361377:0.71305099]; set xtics 0.2
unset logscale y; set yrange [-0.057886384:1.0226594]; set ytics 0.2
plot data index 28 using 1:2:3 with filledcurves fs transparent solid 0.2 noborder lc rgb '#e69f00', \
  data index 29 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 29 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2', \
  data index 30 using 1:2 with points pt 5 ps 0.8 lc rgb 'white', \
  data index 30 using 1:2:($3 > 0 ? 5 : 4) with points pt variable ps 0.8 lw 1.3 lc rgb '#d55e00', \
  data index 31 using 1:2 with points pt 9 ps 0.8 lc rgb 'white', \
  data index 31 using 1:2:($3 > 0 ? 9 : 8) with points pt variable ps 0.8 lw 1.3 lc rgb '#009e73'

unset key; unset label; set title 'two spheres' offset 0,-0.6
set lmargin at screen 0.0152; set rmargin at screen 0.2348; set tmargin at screen 0.1680; set bmargin at screen 0.0090
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 32 using 1:2:(paler(0xe69f00, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'Its Tweedie projection' offset 0,-0.6
set lmargin at screen 0.2652; set rmargin at screen 0.4848; set tmargin at screen 0.1680; set bmargin at screen 0.0090
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 33 using 1:2:(paler(0xe69f00, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'FLIPD of the projection' offset 0,-0.6
set lmargin at screen 0.5576; set rmargin at screen 0.7364; set tmargin at screen 0.1680; set bmargin at screen 0.0392
set label 'timestep t' at screen 0.6470,0.0113 center; set label 'dimension of a point' at screen 0.5098,0.1036 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-3.82:104.82]; set xtics 20
unset logscale y; set yrange [-0.05298415:3.5600256]; set ytics 1
plot data index 34 using 1:2:3 with filledcurves fs transparent solid 0.2 noborder lc rgb '#555555', \
  data index 35 using 1:2 with lines lw 2 lc rgb '#555555'

unset key; unset label; set title 'Diagram of the projection' offset 0,-0.6
set lmargin at screen 0.8076; set rmargin at screen 0.9864; set tmargin at screen 0.1680; set bmargin at screen 0.0392
set label 'birth' at screen 0.8970,0.0113 center; set label 'death' at screen 0.7598,0.1036 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.064814665:1.1450591]; set xtics 0.5
unset logscale y; set yrange [-0.083194355:1.4697669]; set ytics 0.5
plot data index 36 using 1:2:3 with filledcurves fs transparent solid 0.2 noborder lc rgb '#e69f00', \
  data index 37 using 1:2 with points pt 7 ps 0.8 lc rgb 'white', \
  data index 37 using 1:2:($3 > 0 ? 7 : 6) with points pt variable ps 0.8 lw 1.3 lc rgb '#0072b2', \
  data index 38 using 1:2 with points pt 5 ps 0.8 lc rgb 'white', \
  data index 38 using 1:2:($3 > 0 ? 5 : 4) with points pt variable ps 0.8 lw 1.3 lc rgb '#d55e00', \
  data index 39 using 1:2 with points pt 9 ps 0.8 lc rgb 'white', \
  data index 39 using 1:2:($3 > 0 ? 9 : 8) with points pt variable ps 0.8 lw 1.3 lc rgb '#009e73'

unset title; unset label; unset border; unset tics; unset logscale; set size noratio
set lmargin at screen 0; set rmargin at screen 1; set tmargin at screen 1; set bmargin at screen 0
set key reverse Left samplen 2
set label 'Figure 5. Tweedie’s projection, and its dimension and topology.' at screen 0.5,0.9894 center noenhanced
plot [0:1] [0:1] 2 notitle, \
  keyentry with filledcurves fs transparent solid 0.2 noborder lc rgb '#555555' title '10% to 90% of points' at screen 0.1136,0.9714, \
  keyentry with lines lw 2 lc rgb '#555555' title 'median point' at screen 0.2576,0.9714, \
  keyentry with filledcurves fs transparent solid 0.2 noborder lc rgb '#e69f00' title 'bootstrap band' at screen 0.4015,0.9714, \
  keyentry with points pt 7 ps 0.8 lc rgb '#0072b2' title 'H_0' at screen 0.5455,0.9714, \
  keyentry with points pt 5 ps 0.8 lc rgb '#d55e00' title 'H_1' at screen 0.6894,0.9714, \
  keyentry with points pt 9 ps 0.8 lc rgb '#009e73' title 'H_2' at screen 0.8333,0.9714
unset multiplot
unset output
}
