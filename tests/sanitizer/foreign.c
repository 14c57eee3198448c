/* Stands for MPI and other libraries that are not compiled with -fsanitize=acc. */
static int *posted;
static int message;

void mpi_send_(const int *buffer, const int *count) { message = *count > 0 ? buffer[0] : 0; }
void mpi_recv_(int *buffer, const int *count) { for (int i = 0; i < *count; i++) buffer[i] = 77; }
void mpi_irecv_(int *buffer) { posted = buffer; }
void mpi_wait_(void) { *posted = 88; }
void look_at_(const int *buffer) { message = buffer[0]; }
