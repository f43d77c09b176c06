import pandas
from ers_bridge import study

results = study.sweep("study.yaml", "out")
delivery = pandas.DataFrame(results.delivery)
