ers-bridge report run              # writes run.html in this folder
ers-bridge report run -o page.html --set measure.max_m=2000
