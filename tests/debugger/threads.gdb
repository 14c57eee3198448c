tbreak @shared if i == 5
run
print term
# 20
print field(-1)
# 2
print weights
# (1, 2, 3)
print unused
# 9
tbreak @task if i == 2
continue
print i
# 2
tbreak @joined
continue
print total
# 80
print term
# -1
