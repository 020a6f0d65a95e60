# 'Each class’s clouds together, from the noisiest timestep on the left. An ideal denoiser would have one cluster at 0 and one at 1/σ.'
# Run gnuplot on this file, in its folder.
set encoding utf8
name = 'figure4'
data = name.'.dat'
paler(c, s) = (sum [i=0:2] int((c >> 8*i & 255)*(1 - s) + 255*s) << 8*i)
do for [type in 'svg pdf png'] {
if (type eq 'svg') { set terminal svg size 990,1305 font 'DejaVu Sans,Ubuntu,sans-serif,12' background 'white' }
if (type eq 'pdf') { set terminal pdfcairo size 990/96.,1305/96. font 'Ubuntu,9' fontscale 0.75 pointscale 0.75 linewidth 1.1 }
if (type eq 'png') { set terminal pngcairo size 990*1.5,1305*1.5 font 'Ubuntu,9' fontscale 1.5 pointscale 1.5 linewidth 1.5 }
set output name.'.'.type
set multiplot

unset key; unset label; set title 'sphere, t = 99' offset 0,-0.6
set lmargin at screen 0.0768; set rmargin at screen 0.3152; set tmargin at screen 0.9525; set bmargin at screen 0.8215
set label 'singular value' at screen 0.1960,0.7931 center; set label 'count' at screen 0.0131,0.8870 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.22467635:4.0959276]; set xtics 1
unset logscale y; set yrange [0:736.64]; set ytics 200
plot data index 0 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#0072b2'

unset key; unset label; set title 'sphere, t = 54' offset 0,-0.6
set lmargin at screen 0.4101; set rmargin at screen 0.6485; set tmargin at screen 0.9525; set bmargin at screen 0.8215
set label 'singular value' at screen 0.5293,0.7931 center; set label 'count' at screen 0.3465,0.8870 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.27767191:5.0609906]; set xtics 1
unset logscale y; set yrange [0:522.52]; set ytics 100
plot data index 1 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#0072b2'

unset key; unset label; set title 'sphere, t = 2' offset 0,-0.6
set lmargin at screen 0.7434; set rmargin at screen 0.9818; set tmargin at screen 0.9525; set bmargin at screen 0.8215
set label 'singular value' at screen 0.8626,0.7931 center; set label 'count' at screen 0.6798,0.8870 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.30507385:5.5552686]; set xtics 1
unset logscale y; set yrange [0:387.84]; set ytics 100
plot data index 2 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#0072b2'

unset key; unset label; set title 'torus, t = 99' offset 0,-0.6
set lmargin at screen 0.0768; set rmargin at screen 0.3152; set tmargin at screen 0.7571; set bmargin at screen 0.6261
set label 'singular value' at screen 0.1960,0.5977 center; set label 'count' at screen 0.0131,0.6916 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.18104236:3.3035085]; set xtics 1
unset logscale y; set yrange [0:236.38]; set ytics 50
plot data index 3 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#d55e00'

unset key; unset label; set title 'torus, t = 54' offset 0,-0.6
set lmargin at screen 0.4101; set rmargin at screen 0.6485; set tmargin at screen 0.7571; set bmargin at screen 0.6261
set label 'singular value' at screen 0.5293,0.5977 center; set label 'count' at screen 0.3465,0.6916 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.21699594:3.9522295]; set xtics 1
unset logscale y; set yrange [0:166.42]; set ytics 50
plot data index 4 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#d55e00'

unset key; unset label; set title 'torus, t = 2' offset 0,-0.6
set lmargin at screen 0.7434; set rmargin at screen 0.9818; set tmargin at screen 0.7571; set bmargin at screen 0.6261
set label 'singular value' at screen 0.8626,0.5977 center; set label 'count' at screen 0.6798,0.6916 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.25323024:4.6376124]; set xtics 1
unset logscale y; set yrange [0:184.44]; set ytics 50
plot data index 5 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#d55e00'

unset key; unset label; set title 'swiss roll, t = 99' offset 0,-0.6
set lmargin at screen 0.0768; set rmargin at screen 0.3152; set tmargin at screen 0.5617; set bmargin at screen 0.4307
set label 'singular value' at screen 0.1960,0.4023 center; set label 'count' at screen 0.0131,0.4962 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.22720671:4.4621733]; set xtics 1
unset logscale y; set yrange [0:266.06]; set ytics 50
plot data index 6 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#009e73'

unset key; unset label; set title 'swiss roll, t = 54' offset 0,-0.6
set lmargin at screen 0.4101; set rmargin at screen 0.6485; set tmargin at screen 0.5617; set bmargin at screen 0.4307
set label 'singular value' at screen 0.5293,0.4023 center; set label 'count' at screen 0.3465,0.4962 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.28134047:5.1754405]; set xtics 1
unset logscale y; set yrange [0:233.2]; set ytics 50
plot data index 7 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#009e73'

unset key; unset label; set title 'swiss roll, t = 2' offset 0,-0.6
set lmargin at screen 0.7434; set rmargin at screen 0.9818; set tmargin at screen 0.5617; set bmargin at screen 0.4307
set label 'singular value' at screen 0.8626,0.4023 center; set label 'count' at screen 0.6798,0.4962 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.34126494:6.2686602]; set xtics 2
unset logscale y; set yrange [0:292.5]; set ytics 50
plot data index 8 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#009e73'

unset key; unset label; set title 'trefoil, t = 99' offset 0,-0.6
set lmargin at screen 0.0768; set rmargin at screen 0.3152; set tmargin at screen 0.3663; set bmargin at screen 0.2352
set label 'singular value' at screen 0.1960,0.2069 center; set label 'count' at screen 0.0131,0.3008 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.15395866:3.6866705]; set xtics 1
unset logscale y; set yrange [0:489.72]; set ytics 100
plot data index 9 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#cc79a7'

unset key; unset label; set title 'trefoil, t = 54' offset 0,-0.6
set lmargin at screen 0.4101; set rmargin at screen 0.6485; set tmargin at screen 0.3663; set bmargin at screen 0.2352
set label 'singular value' at screen 0.5293,0.2069 center; set label 'count' at screen 0.3465,0.3008 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.31007873:5.6607648]; set xtics 1
unset logscale y; set yrange [0:501.38]; set ytics 100
plot data index 10 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#cc79a7'

unset key; unset label; set title 'trefoil, t = 2' offset 0,-0.6
set lmargin at screen 0.7434; set rmargin at screen 0.9818; set tmargin at screen 0.3663; set bmargin at screen 0.2352
set label 'singular value' at screen 0.8626,0.2069 center; set label 'count' at screen 0.6798,0.3008 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.38996054:7.1106623]; set xtics 2
unset logscale y; set yrange [0:187.56]; set ytics 50
plot data index 11 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#cc79a7'

unset key; unset label; set title 'two spheres, t = 99' offset 0,-0.6
set lmargin at screen 0.0768; set rmargin at screen 0.3152; set tmargin at screen 0.1709; set bmargin at screen 0.0398
set label 'singular value' at screen 0.1960,0.0115 center; set label 'count' at screen 0.0131,0.1054 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.18887121:3.4726004]; set xtics 1
unset logscale y; set yrange [0:304.22]; set ytics 100
plot data index 12 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#e69f00'

unset key; unset label; set title 'two spheres, t = 54' offset 0,-0.6
set lmargin at screen 0.4101; set rmargin at screen 0.6485; set tmargin at screen 0.1709; set bmargin at screen 0.0398
set label 'singular value' at screen 0.5293,0.0115 center; set label 'count' at screen 0.3465,0.1054 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [-0.20679418:4.0372841]; set xtics 1
unset logscale y; set yrange [0:276.66]; set ytics 50
plot data index 13 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#e69f00'

unset key; unset label; set title 'two spheres, t = 2' offset 0,-0.6
set lmargin at screen 0.7434; set rmargin at screen 0.9818; set tmargin at screen 0.1709; set bmargin at screen 0.0398
set label 'singular value' at screen 0.8626,0.0115 center; set label 'count' at screen 0.6798,0.1054 center rotate by 90
set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 textcolor rgb 'black'; set xtics offset 0,0.3
unset logscale x; set xrange [0.53318278:4.1253578]; set xtics 1
unset logscale y; set yrange [0:223.6]; set ytics 50
plot data index 14 using 1:2:3 with boxes fs solid 0.85 noborder lc rgb '#e69f00'

unset title; unset label; unset border; unset tics; unset logscale; set size noratio
set lmargin at screen 0; set rmargin at screen 1; set tmargin at screen 1; set bmargin at screen 0
set key reverse Left samplen 2
set label 'Figure 4. The singular values of J.' at screen 0.5,0.9893 center noenhanced
plot [0:1] [0:1] 2 notitle
unset multiplot
unset output
}
