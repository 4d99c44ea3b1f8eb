# Ops that follow one another with no wait on the host. Each needs the result of the one before,
# or overwrites what it read.
version: 1
op: CHAIN
kinds: [plain, reused-memory, repeats, model-rows]
dims: { n0: 64, rows: 5 }
tensors:
  x: { shape: [n0, rows] }
  y: { shape: [n0, rows] }
steps:
  - # dependent
    - t1=ADD(x,y)
    - t2=SCALE(t1,scale=0.5,bias=1)
    - t3=MUL(t2,y)
    - t4=SCALE(t3,scale=-2)
    - t5=ADD(t4,t1)
    - t6=SUB(t5,x)
    - t7=SCALE(t6,scale=0.25,bias=-3)
    - t8=ADD(t7,t3)
  - # overwriting
    - t1=MUL(x,y)
    - x2=SCALE(x,scale=2,bias=1)->x
    - t2=ADD(t1,x2)
    - y2=ADD(y,t2)->y
    - x3=SUB(x2,y2)->x2
    - t3=MUL(x3,y2)
  - # with transfers
    - t1=ADD(x,y)
    - UPLOAD(x,host=pinned)
    - t2=MUL(t1,x)
    - UPLOAD(y,host=mapped)
    - t3=SUB(t2,y)
    - READ(t3,host=pinned)
    - UPLOAD(x)
    - t4=ADD(t3,x)
  - # through a product
    - t1=RMS_NORM(x)
    - t2=MUL_MAT(t1,y)
    - t3=SOFT_MAX(t2,scale=0.01)
    - t4=PERMUTE(t3,axes=[1,0,2,3])
    - t5=CONT(t4)
    - t6=ADD(t5,t3)
  - # attention, unfused
    - t1=MUL_MAT(y,x)
    - t2=SOFT_MAX(t1,scale=0.01)
    - t3=PERMUTE(y,axes=[1,0,2,3])
    - t4=CONT(t3)
    - t5=SOFT_MAX(t2,scale=4)
    - t6=MUL_MAT(t4,t5)
    - t7=ADD(t6,x)
  - # a run of sums, then of products, each of which may be one kernel
    - t1=ADD(x,y)
    - t2=ADD(t1,x)
    - t3=ADD(y,t2)
    - t4=ADD(t3,t1)
    - t5=MUL(t4,x)
    - t6=MUL(t5,y)
    - t7=MUL(x,t6)
  - # same operand twice
    - t1=MUL(x,x)
    - t2=ADD(t1,t1)->t1
    - t3=SUB(t2,y)
fill: [exact, normal]
cases:
  - name: long-running
    why: A missing wait shows once a kernel runs for long enough that the next one starts.
    dims: { n0: 4099, rows: 8 }
    steps: listed
    memory: [fresh, reuse]
    passes: 2
