tbreak @filled
run
print tiny
# -5
print short
# 300
print long
# 1099511627776
print narrow
# 0.5
print broad
# 1.25
print extended
# 2.5
print quad
# 3.5
print z
# (1,-2)
print zz
# (3,4)
print yes
# .TRUE.
print no
# .FALSE.
print word
# 'hello'
print words
# ('ab   ', 'cdefg')
print wide
# 4_'xy'
print grown
# 'deferred'
print lines(:, 2)
# 'two'
whatis field
# type = real(kind=4) (0:2,2)
print field(0, 2)
# 4
print row(-1:1)
# (-10, 0, 10)
whatis table
# type = integer(kind=4), allocatable (2:3,-1:0)
print table
# ((1, 2) (3, 4))
print never
# <not allocated>
print every
# (0, 40, 80)
print every(6)
# 40
print back
# (30, 20, 10)
print nothing
# <not associated>
print *scalar
# 1
print c%x
# 1.5
print c%point
# ( x = 1.5, y = -2 )
print c%tag
# 'abc'
print c%corners(1)%y
# 8
print c%values(1, 3)
# 9
print c%view
# (10, 30, 50)
print c%label
# 'north'
print cells(2)%values
# ((9, 9))
print cells(1)%values
# <not allocated>
print first%next%next%edge%to%key
# 2
print between%to%next%key
# 1
print any%y
# -2
print scale
# 0.75
print flags
# (5, 6)
print same
# 6
info common state
# ...count = 4...
print limit
# 12
print halo
# -2
print primes
# (2, 3, 5)
print third
# 0.25
print title
# 'heat'
print levels(0)
# 1.5
print passes
# 7
print sweeps
# -1
print grid::sweeps
# 7

tbreak relax
continue
# ...grid::relax (field=..., n=2, weight=2) at ...calls = calls + 1
print field(2, 2)
# 6
next
print calls
# 41
print sweeps
# 7
up
# ... in host () at ...

tbreak @passed
continue
whatis strided
# type = integer(kind=4) (0:3)
print strided
# (-10, 20, 50, 80)
print shaped(2, 2)
# 4
print sized(1, 2)
# 10
print text
# 'assumed'
print texts(:, 2)
# 'cdefg'
print ranked
# ((1, 2) (3, 4))
print object%x
# 1.5
print absent
# <not associated>
print automatic(-2)
# 8
print cut
# 'ass'

tbreak inner
continue
print step
# 5
print long
# 1099511627776
print field(1, 1)
# 4
print broad
# 1.25

break count_up
continue
next
next
# ...k = 5
next
# ...do j = 1, 2

tbreak @associated
continue
print short
# (77, 77)
print middle
# (20, 40, 60)
print total
# 154
tbreak @concurrent if k == 2
continue
print row(1)
# 1
tbreak @selected
continue
print it%owner
# 3
tbreak @ending
continue
print short
# 300
