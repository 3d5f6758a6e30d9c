isl: [32, 64]
osl: 4
concurrency: 2
requests: 2
