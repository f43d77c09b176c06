ers-bridge run works.yaml -o works
