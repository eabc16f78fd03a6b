// The default model's adapter and tagger, inside the binary so that they are found wherever that is
// installed.
.macro embed name, file
  .balign 64
  .globl \name\()_begin, \name\()_end
  .hidden \name\()_begin, \name\()_end
\name\()_begin:
  .incbin "\file"
\name\()_end:
.endm

  .section .rodata
  embed xiyi_adapter, XIYI_ADAPTER_FILE
  embed xiyi_tagger, XIYI_TAGGER_FILE

  .section .note.GNU-stack, "", %progbits
