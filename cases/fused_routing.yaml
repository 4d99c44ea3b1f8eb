# A router: scores, the best experts, and their weights. Backends run it as one kernel.
version: 1
op: TOPK_MOE
dims: { experts: [8, 32, 60, 128, 256], tokens: [3, 1], used: "min(experts, 4)" }
limits: { experts: { min: 2, max: 513 } }
tensors:
  logits: { shape: [experts, tokens] }
params: { score: [SOFT_MAX, SIGMOID] }
fill: [normal]
steps:
  - - p=$score(logits)
    - &column c=RESHAPE(p,ne=[1,$experts,$tokens])
    - &order o=ARGSORT(p,order=desc)
    - &best best=VIEW(o,ne=[$used,$tokens])
    - w=GET_ROWS(c,best)
  - - p=$score(logits)
    - *column
    - *order
    - *best
    - w=GET_ROWS(c,best)
    - r=RESHAPE(w,ne=[$used,$tokens])
    - total=SUM_ROWS(r)
    - floor=CLAMP(total,min=6.103515625e-5,max=inf)
    - n=DIV(r,floor)
    - shares=RESHAPE(n,ne=[1,$used,$tokens])
    - y=SCALE(shares,scale=2.5)
  # The softmax may come after the choice instead.
  - - o=ARGSORT(logits,order=desc)
    - *best
    - c=RESHAPE(logits,ne=[1,$experts,$tokens])
    - w=GET_ROWS(c,best)
    - r=RESHAPE(w,ne=[$used,$tokens])
    - y=SOFT_MAX(r)
cases:
  - name: chosen-experts
    why: The fused kernel writes the chosen indices as well, which the experts' product reads.
    dims: { experts: listed, tokens: [1, 22] }
    params: { score: listed }
    memory: [fresh, reuse]
    steps: ["p=$score(logits)", *column, *order, *best, "w=GET_ROWS(c,best)", "ids=CONT(best)"]
