lr:
  desc: ''
  sort: 1
  value: 0.1
seed:
  desc: ''
  sort: 0
  value: 1
