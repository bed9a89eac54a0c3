/* Stands for a library of the CUDA Toolkit. */
void mock(void) {}
