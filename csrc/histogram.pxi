# Reduces any number of values to some thousands of cell means, without sorting them.
#
# A double's bits, read as an integer key, are ordered as the doubles are. The first cells are the
# binades; each further pass splits the cells that hold too much, more finely toward the tails.
# Sums are whole numbers, so neither the order of the values nor the threads change a bit.

cdef enum:
    BINADES = 4096
    LOWEST_CELL = 4096  # the two extremes have cells of their own, so they and their counts
    HIGHEST_CELL = 4097  # stay exact
    FRACTION_BITS = 20
    FEW_VALUES = 4096  # up to here every distinct value is kept

cdef double TINY = 5e-324
cdef double BULK_CELLS = 4096, TAIL_CELLS = 128, OVERFULL = 8
cdef uint64_t SIGN_BIT = (<uint64_t>1) << 63


cdef struct Cell:
    double count
    double fractions  # the sum of the values' places in the cell
    uint64_t low
    uint64_t high


cdef struct Split:
    uint64_t base
    int child  # the first child's index, or 0 for a leaf
    unsigned short last  # the last child's, counted from the first
    unsigned short shift


cdef inline uint64_t key_of(double x) noexcept nogil:
    cdef uint64_t bits
    x += 0.0
    memcpy(&bits, &x, 8)
    return bits ^ (<uint64_t>(<int64_t>bits >> 63) | SIGN_BIT)


cdef inline double value_of(uint64_t key) noexcept nogil:
    cdef double x
    key = key ^ SIGN_BIT if key & SIGN_BIT else ~key
    memcpy(&x, &key, 8)
    return x


cdef double fill_cells(
    const double* x, const double* counts, Index size,
    const Split* splits, Cell* cells, uint64_t lowest, uint64_t highest,
) noexcept nogil:
    """Add values to their cells, and return how many are missing."""
    cdef double weight, missing = 0
    cdef uint64_t key, rest
    cdef Index i, at
    cdef int shift
    for i in range(size):
        weight = counts[i] if counts else 1.0
        if isnan(x[i]) or weight == 0:
            missing += weight
            continue
        key = rest = key_of(x[i])
        at, shift = key >> 52, 52
        while splits[at].child:
            rest, shift = key - splits[at].base, splits[at].shift
            # An extreme lies outside a cell that was split without it.
            at = splits[at].child + min(rest >> shift, <uint64_t>splits[at].last)
        at = LOWEST_CELL if key == lowest else HIGHEST_CELL if key == highest else at
        cells[at].count += weight
        cells[at].fractions += weight * <int64_t>(rest << 1 << (63 - shift) >> (64 - FRACTION_BITS))
        cells[at].low, cells[at].high = min(cells[at].low, key), max(cells[at].high, key)
    return missing


cdef class Histogram:
    """Call add on all the values, and again for as long as refine returns True."""

    cdef vector[Split] splits
    cdef vector[Split] frames  # each cell's own first key and width
    cdef vector[Cell] cells  # one set a thread
    cdef vector[Index] leaves  # the occupied cells, ascending
    cdef uint64_t lowest, highest
    cdef int threads
    cdef double rows
    cdef readonly double missing

    def __cinit__(self):
        cdef int binade
        self.threads = threads_for(True)
        self.splits.assign(BINADES + 2, Split(0, 0, 0, 0))
        for binade in range(BINADES + 2):
            self.frames.push_back(Split(<uint64_t>binade << 52, 0, 0, 52))
        self.restart()

    cdef void restart(self) noexcept:
        self.missing = self.rows = 0
        self.cells.assign(self.threads * self.splits.size(), Cell(0, 0, ~(<uint64_t>0), 0))

    def add(self, const double[::1] x, const double[::1] counts):
        cdef const double* weights = data_of(counts)
        cdef Index part, start, size = x.shape[0]
        cdef int parts = self.threads if size > 50_000 else 1
        cdef double missing = 0
        for part in prange(parts, nogil=True, num_threads=parts):
            start = size * part // parts
            missing += fill_cells(
                &x[start], weights + start if weights else weights,
                size * (part + 1) // parts - start,
                self.splits.data(), &self.cells[part * self.splits.size()],
                self.lowest, self.highest,
            )
        self.missing += missing
        self.rows += size

    cdef void list_leaves(self, Index start, Index stop) noexcept:
        cdef Index at
        cdef Split split
        for at in range(start, stop):
            split = self.splits[at]
            if split.child:
                self.list_leaves(split.child, split.child + split.last + 1)
            elif self.cells[at].count > 0:
                self.leaves.push_back(at)

    cdef void gather(self) noexcept:
        cdef Index at, part, size = self.splits.size()
        cdef Cell* cell
        cdef Cell other
        for part in range(1, self.threads):
            for at in range(size):
                cell, other = &self.cells[at], self.cells[part * size + at]
                cell.count += other.count
                cell.fractions += other.fractions
                cell.low, cell.high = min(cell.low, other.low), max(cell.high, other.high)
        self.leaves.clear()
        if self.cells[LOWEST_CELL].count > 0:
            self.leaves.push_back(LOWEST_CELL)
        self.list_leaves(0, BINADES)
        if self.cells[HIGHEST_CELL].count > 0:
            self.leaves.push_back(HIGHEST_CELL)

    cdef void divide(self, Index at, double wanted) noexcept:
        cdef Cell cell = self.cells[at]
        cdef uint64_t child, span = cell.high - cell.low
        cdef int shift = 0
        while (span >> shift) > 2 * wanted:
            shift += 1
        self.splits[at] = Split(cell.low, self.splits.size(), span >> shift, shift)
        for child in range((span >> shift) + 1):
            self.splits.push_back(Split(0, 0, 0, 0))
            self.frames.push_back(Split(cell.low + (child << shift), 0, 0, shift))

    def refine(self):
        """Split the overfull cells; True if the values must be added again."""
        self.gather()
        cdef Index i, size = self.leaves.size(), before = self.splits.size()
        cdef bint first_pass = self.lowest == 0
        cdef double n = 0, below = 0, nearer_end, wanted
        cdef Cell cell
        if size == 0:
            return False
        for i in range(size):
            n += self.cells[self.leaves[i]].count
        cdef double last_few = 64 * min(1.0, (n + self.missing) / self.rows)
        for i in range(size):
            cell = self.cells[self.leaves[i]]
            nearer_end = max(min(below, n - below - cell.count) + last_few, 1e-15 * n, TINY)
            below += cell.count
            if cell.low == cell.high:
                continue
            wanted = cell.count / nearer_end
            wanted = BULK_CELLS * cell.count / n + TAIL_CELLS * (
                log1p(wanted) if wanted > 0.01 else wanted
            )
            if first_pass:
                self.divide(self.leaves[i], max(wanted, 1.0))
            elif wanted > OVERFULL or size <= FEW_VALUES:
                self.divide(self.leaves[i], max(wanted, OVERFULL))
        self.lowest = self.cells[self.leaves[0]].low
        self.highest = self.cells[self.leaves.back()].high
        if <Index>self.splits.size() == before:
            return False
        self.restart()
        return True

    def collect(self):
        """The cells' means, ascending, and their counts."""
        table = np.empty((2, self.leaves.size()))
        cdef double[:, ::1] out = table
        cdef Index i
        cdef Cell cell
        cdef Split frame
        cdef uint64_t key
        cdef double place
        for i in range(self.leaves.size()):
            cell, frame = self.cells[self.leaves[i]], self.frames[self.leaves[i]]
            place = (cell.fractions / cell.count + 0.5) / (1 << FRACTION_BITS)
            key = frame.base + <uint64_t>(place * ((<uint64_t>1) << frame.shift))
            out[0, i], out[1, i] = value_of(min(max(key, cell.low), cell.high)), cell.count
        return table[0], table[1]
