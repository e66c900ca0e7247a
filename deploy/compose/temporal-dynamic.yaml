# At the stock limit, a step takes several times as long.
history.transferProcessorMaxPollRPS:
  - value: 5000
# One server needs no more, and a task then meets a waiting worker sooner.
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1
