// The texts of general_texts.h, inside the binary so that every install has them.
  .section .rodata
  .globl xiyi_general_texts
  .hidden xiyi_general_texts
xiyi_general_texts:
  .incbin XIYI_GENERAL_TEXTS_FILE
  .byte 0

  .section .note.GNU-stack, "", %progbits
