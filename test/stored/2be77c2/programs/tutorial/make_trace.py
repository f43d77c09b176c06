# make_trace.py
print("time,id,x,y")
for step in range(51):
    for car in range(40):
        print(f"{step / 10},car{car},{30 * car + (2 + car % 2) * step},{4 * (car % 2)}")
