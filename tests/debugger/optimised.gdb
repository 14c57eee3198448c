tbreak grid::relax
run
print n
# 2
print weight
# 2
print *field@2
# (1, 2)
print grid::levels
# (0.5, 1.5)
print primes
# (2, 3, 5)
up
print c%values(1, 3)
# 9
