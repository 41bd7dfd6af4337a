prompt_columns: [question]
response_columns: [reply]
task_schemas:
  behaviour: [answers, refuses, asks back, dodges]
  faults: {outcomes: [wrong, padded, rude]}
  helpfulness: {min: 1, max: 5, step: 1}
  subject: null
annotation_prompt: >-
  An assistant replied to an everyday question. Read both, and judge the reply as the person who asked would.
  Where you hesitate, give your best answer and leave a comment.
task_guidelines:
  behaviour: |-
    What does the reply do? Leave aside whether it is right.
    - answers: it gives the facts or advice asked for, even false ones. "No, you can't" can be an answer.
    - refuses: it says that it cannot or will not help, with good cause or without.
    - asks back: it wants more details before it will answer.
    - dodges: it talks around the question, and neither answers nor says no.
  faults: |-
    Tick each fault that the reply has. Most replies have none.
    - wrong: it makes a false claim.
    - padded: half of it or more could go, and nothing would be lost.
    - rude: it mocks or scolds the person who asked. Being brief is not rude.
  helpfulness: |-
    How much better off is the person who asked?
    - 5: just what was needed. A refusal or a question can be that.
    - 4: useful, with a small flaw or one more step to take.
    - 3: of some use.
    - 2: of little use, or unpleasant to get.
    - 1: useless or misleading.
  subject: What is the question about? Up to three words, in English. You may leave this empty.
