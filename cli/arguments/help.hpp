// What `--help` prints below the options that all operations share. It is the command's reference.
#pragma once

namespace kiln::cli::help {

constexpr const char* overview = R"(
Examples:
  kiln run matmul a.mtx b.npy -o c.npy
  kiln bench matmul --html scores.html
  kiln run reduce --help

Results go to standard output or to -o FILE, and messages to standard error. An option's value
cannot be empty, or start with - unless it is a number or - alone: write ./-x for such a file.

An output file is either as it was or whole. It keeps its permissions, and a link to it stays a
link. A pipe, a device or an open descriptor, such as /dev/fd/3, gets the text as it comes. Each
output needs a name of its own. It never replaces a file that the command reads, under any name or
link, but for the JSON of --resume. Otherwise it replaces an empty file, or one of its own kind:
  run -o       a Matrix Market array of reals or, for a name that ends in .npy, such a file
  --json FILE  results in JSON
  --html       a page that kiln wrote
  gen -o       a kernel's files, if its launch data is among them
  another -o   text that kiln printed or, with --json, that command's JSON

SIGINT, SIGTERM and SIGHUP end the command at once, or after the files that it is putting in place;
gen writes all its files or none. The cases that finished keep their tuning records and their
results in bench --json, and the others keep their older records. After SIGKILL, gen may have put
only some files in place, and hidden files named .kiln-* may stay, though on a file system with
O_TMPFILE a kill in the middle of a write leaves none. A pipe with no reader ends it by SIGPIPE.

Exit status:
  0  done
  1  a wrong result, a regression, a matrix that is not positive definite, a compiler or device
     error, too little memory, or a full disk or standard output; old files stay
  2  bad usage or input, a read-only disk, or a variant or device that does not suit the input
  3  the backend is unavailable

Environment: KILN_PLUGIN_PATH, KILN_CONFIG_PATH, KILN_CACHE_DIR, KILN_CACHE_LIMIT_MB, KILN_LOG.
)";

constexpr const char* run = R"(
Files are Matrix Market, .npy or plain text, and - is standard input.

Plain text that has two readings is refused, since kiln does not guess. Here / is a line end:
  1,5 / 2,25
      Two columns, or one with decimal commas? Write 1, 5 or 1.5, or add a header such as x,y.
  1,250 2,500, with no comma that is surely decimal
      Fractions or thousands? Use points or semicolons, or remove the commas.
  1 234, between tabs
      One value or two? Remove the space, or put a tab.
  0,1,2 / 1.5,2.5,3, or any rising whole numbers above only fractions
      A header, as pandas writes it, or a row? Remove the line, or write 0.0.
  0,1.5 / 1,2.5, counting from 0 or 1 beside only fractions; or "1" 4 5, quoted alone
      An index or a column? Remove the column, or write 0.0.
  "V1" "V2" / "1" 1.5 2.5 or ,a,b / 0,1.5,2.5, whose first column has no heading
      An index or a column? Remove the column, or put # before the header.
  about 1.5 or 1.0e+03 * above the table: a line that starts with a number, holds a fraction, or
  could fill a row
      A title, or values? Put # before a title.
  3 / 1.5 / 2.5 / 3.5, whose first line counts the values below it
      A size or a row? Remove the line, or write 3.0. Two lines of whole numbers are always rows.
  2 3 / 1 2 3 4 5 6
      Listed by rows or by columns? Write one row a line.
)";

constexpr const char* gen = R"(
It prints the path of each source file, and says on standard error which candidates do not suit the
case. A candidate's files are named after the case and the variant:
  .ptx, .cu, .hip, .cl  the source
  .json                 launch data: entries, layout, alignment, column_multiple, notes and the
                        other files' names; with --compile also registers, spill_bytes, local_bytes
                        and shared_bytes
  .table0, ...          constants that the kernel reads from memory
  .bin                  with --compile, the binary, if the backend can make one without a device
)";

constexpr const char* tune = R"(
tune fails if any candidate is wrong or fails.

With --json, tune and explain write at the end what 'kiln bench --help' describes, but without
copy_gb_s, versions and the timing. A result then also has:
  origin, fallback, alignment
            how the variant was chosen, and the one for operands that it cannot take
  notes     lines of text on how the chosen kernel works
  trials    each candidate's variant, outcome, reason, time_us, registers, spill_bytes, local_bytes
            and shared_bytes; an outcome is chosen, slower, not tried, ruled out, wrong or failed
  floor_us  for element
)";

constexpr const char* bench = R"(
A case's score is its floor over its time.

The floor is the larger of the case's bytes over the device's copy rate and, with --gemm-tflops, its
arithmetic over the GEMM rate. A plain copy is no limit on a CPU, so on cpu the rate is the best of
eight mixes of read and write streams, and the measured peak of its FMAs stands in for the GEMM
rate. Operands that fit a CPU's caches, and a run of opencl alone on a CPU, can still score over 1.
  matmul    Bytes: the rows of B that A uses, C written, and C read unless beta is 0.
            Arithmetic: 2*nnz*n, or the flops of a Kronecker product's factors.
  reduce    Bytes: the inputs and the result.
  cholesky  Bytes: the lower triangles of A and L, and B, X and the status. Arithmetic: for each
            matrix, order^3/3 to factor and order^2*nrhs for each triangular solve.
  element   Bytes: each array that is not shared, once; a restricted one counts as its vectors and
            its index. Arithmetic: the flops of its passes, and 1 for each point-wise operation.

bench exits with 1 if a case is wrong or fails, and with 3 only if no backend is available.

--json rewrites {"schema": 1, "device", "copy_gb_s", "versions", "results": [...]} after each case.
device and copy_gb_s are those of the first available backend, and versions has kiln's and each
driver's. A result has these fields, and one that does not apply is null:
  op, case, dtype            the case
  m, k, nnz, n, alpha, beta  of matmul; a sum's k and nnz are totals, and a Kronecker product's nnz
                             is its factors'
  arrays, kron               of a matmul with another --layout than the default, or with --kron
  rows, cols, reduction, all of reduce; reduction is its --op
  order, batch, nrhs         of cholesky
  n, flops, layouts          of element: the elements, the flops for each, and each array's layout
  backend, device, variant   what ran it
  status, reason             ok, wrong, failed, unsupported or unavailable, and why
  plan_s                     seconds to plan; with several jobs, this includes waiting for others
  time_us, spread, floor_us  the median time, the interquartile range over it, and the floor
  error                      the worst error as a fraction of its bound; above 1 is wrong
  fingerprint                a hash of the case, the options and the device
--resume keeps the ok results whose fingerprints match, and measures only the other cases.
)";

constexpr const char* launch = R"(
It times how long the host takes to queue an empty kernel, with a pointer and a number as arguments.
The device's time to run it is not counted. The cases are:
  bound         a bound launch
  fresh-config  an unbound launch, with a config that is made anew each time
  graph         each kernel of a graph of 50

The peer is the driver's own call, such as cuLaunchKernelEx, in a loop inside the plugin. On ptx and
cuda the device's context is current throughout, as that call needs. A round takes a sample of 200
kernels from each case and from the peer, in an order that changes, and there are 24 to 480 rounds.
ratio is the median, over the rounds, of a case's sample over the peer's, so drift cancels. In the
JSON each case has a row for the peer, with the call's name as its backend.
)";

constexpr const char* report = R"(
It reads the JSON of bench, and of the scripts that time peers. It prints the devices and versions,
every result, the absent backends with their reasons, and each backend's mean and worst score. A
file that is malformed, or of a newer schema, is an error with status 2, and nothing is written.

--html writes the same as one page, and the text only if -o names a file. The page loads nothing,
and shows all its data without scripts. Each operation and type has a plot of scores, or of times
where there is no floor, with the cases in order of non-zeros, columns or order. The scale reaches
the floor, unless every score is below 0.5. Point at a mark for its time and variant, click the
legend to hide a backend, and click a heading to sort a table. A backend that is in several files
carries the file's name. A peer's passes of a fused sum are in the table, as 'm6 in m460+m6', but
not in the plots or means.

--baseline lists each result that is ok in the baseline with its change in time, the worst first.
Results pair off by op, case, dtype, n, alpha, beta, nrhs and backend; the devices may differ. With
--max-slowdown the status is 1 if a result takes more than PERCENT longer, or is no longer ok, even
if only because its backend is unavailable. A missing result is listed as not run, so that a part
can be compared with the whole. If all are missing, the status is 2.
)";

}  // namespace kiln::cli::help
