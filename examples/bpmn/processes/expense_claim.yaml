# Imported from expenses.bpmn.
# process claim "Expense claim"
# What was not carried over is listed at the end.

name: expense_claim
nodes:
  # userTask task-1
  # Attach a receipt for anything over £20, cafés included.
  # lane lane-1 "Employee"
  # startEvent start
  file_the_claim:
    type: human
    title: File the claim
    assignees: role:employee
    selfApproval: allow
    decisions: { done: review }

  # userTask task-2
  # lane lane-2 "Team lead"
  # boundaryEvent timer-1 "Two weeks"
  # exclusiveGateway gateway-1 "In order?"
  review:
    type: human
    title: Review
    assignees: role:team_lead
    decisions:
      approve: settle
      revise: file_the_claim
    timeout: 14d
    onTimeout: lapsed

  # parallelGateway gateway-2
  settle:
    type: split
    title: Settle
    branches:
      pay_out: pay_out
      archive_receipts: archive_receipts
    join: settled

  # serviceTask task-3
  pay_out:
    type: tool
    title: Pay out
    tool: payOut
    next: settled

  # manualTask task-4
  # lane lane-3 "Accounts"
  archive_receipts:
    type: human
    title: Archive receipts
    assignees: role:accounts
    decisions: { done: settled }

  # parallelGateway gateway-3
  settled:
    type: join
    title: Settled
    next: paid

  # endEvent end-1
  paid:
    type: end
    title: Paid

  # endEvent end-2
  lapsed:
    type: end
    title: Lapsed

# Not carried over:
# - dataStoreReference store-1 "Ledger": a tool reads and writes a store
