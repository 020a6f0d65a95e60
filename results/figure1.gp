# 'Each has its true dimension d and its Betti numbers β₀, β₁, β₂. Nearer points are darker.'
# Run gnuplot on this file, in its folder.
set encoding utf8
name = 'figure1'
data = name.'.dat'
paler(c, s) = (sum [i=0:2] int((c >> 8*i & 255)*(1 - s) + 255*s) << 8*i)
do for [type in 'svg pdf png'] {
if (type eq 'svg') { set terminal svg size 990,540 font 'DejaVu Sans,Ubuntu,sans-serif,12' background 'white' }
if (type eq 'pdf') { set terminal pdfcairo size 990/96.,540/96. font 'Ubuntu,9' fontscale 0.75 pointscale 0.75 linewidth 1.1 }
if (type eq 'png') { set terminal pngcairo size 990*1.5,540*1.5 font 'Ubuntu,9' fontscale 1.5 pointscale 1.5 linewidth 1.5 }
set output name.'.'.type
set multiplot

unset key; unset label; set title 'sphere: d = 2, β = (1, 0, 1)' offset 0,-0.6
set lmargin at screen 0.0202; set rmargin at screen 0.3131; set tmargin at screen 0.8852; set bmargin at screen 0.4944
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 0 using 1:2:(paler(0x0072b2, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'torus: d = 2, β = (1, 2, 1)' offset 0,-0.6
set lmargin at screen 0.3535; set rmargin at screen 0.6465; set tmargin at screen 0.8852; set bmargin at screen 0.4944
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 1 using 1:2:(paler(0xd55e00, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'swiss roll: d = 2, β = (1, 0, 0)' offset 0,-0.6
set lmargin at screen 0.6869; set rmargin at screen 0.9798; set tmargin at screen 0.8852; set bmargin at screen 0.4944
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 2 using 1:2:(paler(0x009e73, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'trefoil: d = 1, β = (1, 1, 0)' offset 0,-0.6
set lmargin at screen 0.0202; set rmargin at screen 0.3131; set tmargin at screen 0.4130; set bmargin at screen 0.0222
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 3 using 1:2:(paler(0xcc79a7, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset key; unset label; set title 'two spheres: d = 2, β = (2, 0, 2)' offset 0,-0.6
set lmargin at screen 0.3535; set rmargin at screen 0.6465; set tmargin at screen 0.4130; set bmargin at screen 0.0222
unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix
set xrange [*:*]; set yrange [*:*]
set xrange [-1.05:1.05]; set yrange [-1.05:1.05]
plot data index 4 using 1:2:(paler(0xe69f00, 0.75*(1 - $3))) with points pt 7 ps 0.45 lc rgb variable

unset title; unset label; unset border; unset tics; unset logscale; set size noratio
set lmargin at screen 0; set rmargin at screen 1; set tmargin at screen 1; set bmargin at screen 0
set key reverse Left samplen 2
set label 'Figure 1. The five shapes.' at screen 0.5,0.9741 center noenhanced
plot [0:1] [0:1] 2 notitle
unset multiplot
unset output
}
