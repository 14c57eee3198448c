tbreak @first if i == 2 .and. j == 3
run
print factor
# 30
print n
# 3
print rows
# 3
whatis u
# type = real(kind=4) (0:3,3)
print u(3, 3)
# -1
print lbound(v)
# (10)
print v(13)
# 0.5
print sweeps
# <optimized out>
next
# ...work = [term, real(i)]
print term
# 15
next
print work
# (15, 2)
next
print u(i, j)
# 26

tbreak @second if i == 4
continue
print v(i)
# 4
whatis v
# type = real(kind=4), allocatable (-2:5)
print largest
# 3

tbreak @turning if turn == 2 .and. i == 0
continue
print v(i)
# 0

tbreak @whole
continue
# ... split_line...
print largest
# 3
print lbound(v)
# (-2)

tbreak @component if i == 1
continue
print c%values(1, 1)
# 11

tbreak @shifting if k == 2
continue
print twice
# 14
print shift
# 200
up
print i
# 2
