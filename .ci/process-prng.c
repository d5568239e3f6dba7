// Rust's standard library takes its random bytes from bcryptprimitives.dll, which Wine 8 lacks.

#include <windows.h>
// This one needs the types of the one above.
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) {
  return count <= MAXDWORD && RtlGenRandom(bytes, (ULONG)count);
}
