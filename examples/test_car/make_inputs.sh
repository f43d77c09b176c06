#!/usr/bin/env bash
# Write SUMO's traffic on a grid of 200 m blocks, and a made-up bag that stands in for your drive.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

netgenerate --grid --grid.number 5 --grid.length 200 --xml-validation never --output-file "$work/net.xml"
{
  echo '<routes>'
  for way in "A0 E4" "E4 A0" "A4 E0" "E0 A4" "A2 E2" "E2 A2" "C0 C4" "C4 C0"; do
    read -r from to <<<"$way"
    echo "<flow id='$from$to' fromJunction='$from' toJunction='$to' period='5' end='200'/>"
  done
  echo '</routes>'
} >"$work/routes.xml"
sumo --net-file "$work/net.xml" --route-files "$work/routes.xml" --junction-taz --no-step-log \
  --xml-validation never --step-length 0.1 --end 120 --device.fcd.begin 100 --fcd-output traffic.xml.gz

{
  echo time,id,x,y
  for tenth in $(seq 0 199); do echo "${tenth}e-1,ego,$tenth,0"; done
} >"$work/drive.csv"
[ -e drive ] || ers-bridge convert "$work/drive.csv" drive
