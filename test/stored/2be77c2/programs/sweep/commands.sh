pip install '.[sweep]'                       # Dask and SciPy
ers-bridge sweep study.yaml --dry-run        # checks and lists the 18 runs
ers-bridge sweep study.yaml -o out           # out/report.html
ers-bridge plot out                          # out/figures/*.pdf
