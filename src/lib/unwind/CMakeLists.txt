pfz_module(unwind SOURCES eh_frame.c expression.c rows.c step.c USES symbols)
