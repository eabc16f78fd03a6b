// The default model's adapter, inside the binary so that it is found wherever that is installed.
  .section .rodata
  .balign 64
  .globl xiyi_adapter_begin, xiyi_adapter_end
  .hidden xiyi_adapter_begin, xiyi_adapter_end
xiyi_adapter_begin:
  .incbin XIYI_ADAPTER_FILE
xiyi_adapter_end:

  .section .note.GNU-stack, "", %progbits
