# Reduces any number of values to some thousands of cell means, without sorting them.
#
# A double's bits, read as an integer key, are ordered as the doubles are. The first pass cuts each
# binade into equal cells, which is enough for most data. Further passes split the cells that hold
# too much, and at the end those that hold little are joined; both are stricter toward the tails.
# Sums are whole numbers, so neither the order of the values nor the threads change a bit.

cdef enum:
    BINADES = 4096
    PAGE = 1024  # cells to a binade
    PAGE_SHIFT = 42
    LOWEST_CELL = 0  # after the first pass the extremes have cells of their own, so that they and
    HIGHEST_CELL = 1  # their counts stay exact
    FRACTION_BITS = 20
    BATCH = 128
    FEW_VALUES = 4096  # up to here no cells are joined

cdef double TINY = 5e-324
cdef double BULK_CELLS = 4096, TAIL_CELLS = 128
cdef uint64_t SIGN_BIT = (<uint64_t>1) << 63


cdef struct Cell:
    double count
    double fractions  # the sum of the values' places in the cell
    uint64_t low
    uint64_t high


cdef Cell EMPTY_CELL = Cell(0, 0, ~(<uint64_t>0), 0)


cdef struct Split:
    uint64_t base
    int shift
    int child  # the first child's index, or 0 for a leaf
    int children


cdef struct Tally:  # one thread's
    int page[4096]  # each binade's first cell, or 0
    vector[Cell] cells
    double missing


cdef struct Leaf:
    Index at
    uint64_t base
    int shift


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


cdef inline void add_cell(Cell* cell, Cell other) noexcept nogil:
    cell.count += other.count
    cell.fractions += other.fractions
    cell.low, cell.high = min(cell.low, other.low), max(cell.high, other.high)


cdef inline int place_in_cell(uint64_t rest, int shift) noexcept nogil:
    """The leading bits of the low `shift` bits."""
    return rest << 1 << (63 - shift) >> (64 - FRACTION_BITS)


cdef int open_page(Tally* tally, int binade) noexcept nogil:
    if not tally.page[binade]:
        tally.page[binade] = tally.cells.size()
        tally.cells.resize(tally.cells.size() + PAGE, EMPTY_CELL)
    return tally.page[binade]


cdef inline void first_pass(
    Tally* tally, const double* x, const double* counts, Index size
) noexcept nogil:
    """A batch's cells are found before any is updated, so that the updates can overlap."""
    cdef uint64_t[BATCH] keys
    cdef double[BATCH] places
    cdef int[BATCH] at
    cdef Cell* cells
    cdef double weight
    cdef Index i, count, start = 0
    cdef int page
    while start < size:
        count = min(<Index>BATCH, size - start)
        for i in range(count):
            keys[i] = key_of(x[start + i])
            places[i] = place_in_cell(keys[i], PAGE_SHIFT)
        for i in range(count):
            page = tally.page[keys[i] >> 52]
            at[i] = (page if page else open_page(tally, keys[i] >> 52)) + (
                keys[i] >> PAGE_SHIFT & (PAGE - 1)
            )
        cells = tally.cells.data()
        for i in range(count):
            weight = counts[start + i] if counts else 1.0
            if isnan(x[start + i]):
                tally.missing += weight
            elif weight:
                add_cell(cells + at[i], Cell(weight, weight * places[i], keys[i], keys[i]))
        start += count


cdef double cells_wanted(double count, double below, double n, double last_few) noexcept nogil:
    """Into how many cells so much of the sample should go, at this place in it."""
    cdef double share = count / max(min(below, n - below - count) + last_few, 1e-15 * n, TINY)
    return BULK_CELLS * count / n + TAIL_CELLS * (log1p(share) if share > 0.1 else share)


cdef class Histogram:
    """Call add on all the values, and again for as long as refine returns True."""

    cdef vector[Tally] tallies  # the first one holds the totals
    cdef vector[Split] splits  # by cell; empty during the first pass
    cdef vector[Leaf] leaves  # the occupied cells, ascending
    cdef Index fresh  # cells from here on are being filled; after the first pass, so the other
    cdef uint64_t lowest, highest  # threads' tallies hold only these and the extremes
    cdef double rows, n, last_few

    def __cinit__(self):
        cdef Index part
        self.tallies.resize(threads_for(True))
        for part in range(self.tallies.size()):
            self.tallies[part].cells.reserve(64 * PAGE)
            self.tallies[part].cells.assign(2, EMPTY_CELL)

    @property
    def missing(self):
        return self.tallies[0].missing

    cdef void later_pass(
        self, Index part, const double* x, const double* counts, Index size
    ) noexcept nogil:
        cdef Cell* cells = self.tallies[part].cells.data()
        cdef const Split* splits = self.splits.data()
        cdef const int* page = self.tallies[0].page
        cdef Index i, at, fresh = self.fresh, skipped = fresh - 2 if part else 0
        cdef uint64_t key, rest = 0, lowest = self.lowest, highest = self.highest
        cdef double weight, place
        cdef int shift = 0
        for i in range(size):
            weight, key = counts[i] if counts else 1.0, key_of(x[i])
            if isnan(x[i]) or weight == 0:
                continue
            if key == lowest or key == highest:
                add_cell(cells + (key == highest), Cell(weight, 0, key, key))
                continue
            at = page[key >> 52] + (key >> PAGE_SHIFT & (PAGE - 1))
            while at < fresh and splits[at].child:
                rest, shift = key - splits[at].base, splits[at].shift
                # The bound only matters if the values have changed since the last pass.
                at = splits[at].child + min(rest >> shift, <uint64_t>splits[at].children - 1)
            if at >= fresh:
                place = weight * place_in_cell(rest, shift)
                add_cell(cells + at - skipped, Cell(weight, place, key, key))

    def add(self, const double[::1] x, const double[::1] counts):
        cdef const double* weights = data_of(counts)
        cdef Index part, start, stop, size = x.shape[0]
        cdef int parts = self.tallies.size() if size > 100_000 else 1
        for part in prange(parts, nogil=True, num_threads=parts):
            start, stop = size * part // parts, size * (part + 1) // parts
            if self.fresh:
                self.later_pass(
                    part, &x[start], weights + start if weights else weights, stop - start
                )
            elif weights:
                first_pass(&self.tallies[part], &x[start], weights + start, stop - start)
            else:
                first_pass(&self.tallies[part], &x[start], NULL, stop - start)
        self.rows += 0 if self.fresh else size

    cdef void gather(self, Tally* other) noexcept:
        cdef Tally* whole = &self.tallies[0]
        cdef Index i, binade, page
        if self.fresh:
            for i in range(other.cells.size()):
                add_cell(&whole.cells[i if i < 2 else i - 2 + self.fresh], other.cells[i])
            return
        whole.missing += other.missing
        for binade in range(BINADES):
            if other.page[binade]:
                page = open_page(whole, binade)
                for i in range(PAGE):
                    add_cell(&whole.cells[page + i], other.cells[other.page[binade] + i])

    cdef void list_leaves(self, Split split) noexcept:
        cdef const Cell* cells = self.tallies[0].cells.data()
        cdef uint64_t base
        cdef Index i, at
        for i in range(split.children):
            at = split.child + i
            if at < self.fresh and self.splits[at].child:
                self.list_leaves(self.splits[at])
            elif cells[at].count > 0:
                base = split.base + (<uint64_t>i << split.shift)
                self.leaves.push_back(Leaf(at, base, split.shift))

    cdef void divide(self, Index at, double wanted) noexcept:
        cdef vector[Cell]* cells = &self.tallies[0].cells
        cdef uint64_t low = cells[0][at].low, span = cells[0][at].high - low
        cdef int shift = 0
        while (span >> shift) > 2 * max(wanted, 8.0):
            shift += 1
        self.splits.resize(self.fresh, Split(0, 0, 0, 0))
        self.splits[at] = Split(low, shift, cells.size(), (span >> shift) + 1)
        cells.resize(cells.size() + (span >> shift) + 1, EMPTY_CELL)

    cdef inline Cell* leaf(self, Index i) noexcept:
        return &self.tallies[0].cells[self.leaves[i].at]

    def refine(self):
        """Split the overfull cells; True if the values must be added again."""
        cdef Tally* whole = &self.tallies[0]
        cdef Index i, mixed = 0
        cdef bint was_first = not self.fresh
        cdef double below = 0, wanted
        for i in range(1, self.tallies.size()):
            self.gather(&self.tallies[i])
        self.leaves.clear()
        self.leaves.reserve(whole.cells.size())
        self.list_leaves(Split(0, 0, LOWEST_CELL, 1))
        for i in range(BINADES):
            if whole.page[i]:
                self.list_leaves(Split(<uint64_t>i << 52, PAGE_SHIFT, whole.page[i], PAGE))
        self.list_leaves(Split(0, 0, HIGHEST_CELL, 1))
        cdef Index size = self.leaves.size()
        self.fresh, self.n = whole.cells.size(), 0
        for i in range(size):
            self.n += self.leaf(i).count
            mixed += self.leaf(i).low < self.leaf(i).high
        self.last_few = 64 * min(1.0, (self.n + whole.missing) / self.rows)
        # Data with few distinct values keep them all.
        cdef double overfull = 0 if size <= FEW_VALUES and 2 * mixed < size else 8
        for i in range(size):
            if self.leaf(i).low < self.leaf(i).high:
                wanted = cells_wanted(self.leaf(i).count, below, self.n, self.last_few)
                if wanted > overfull or i == 0 or i == size - 1:
                    self.divide(self.leaves[i].at, wanted)
            below += self.leaf(i).count
        if <Index>whole.cells.size() == self.fresh:
            return False
        if was_first:
            self.lowest, self.highest = self.leaf(0).low, self.leaf(size - 1).high
        self.leaf(0)[0] = self.leaf(size - 1)[0] = EMPTY_CELL
        for i in range(1, self.tallies.size()):
            self.tallies[i].cells.assign(whole.cells.size() - self.fresh + 2, EMPTY_CELL)
        return True

    cdef double mean(self, Index i) noexcept:
        cdef Cell* cell = self.leaf(i)
        cdef double place = (cell.fractions / cell.count + 0.5) / (1 << FRACTION_BITS)
        cdef uint64_t key = self.leaves[i].base + <int64_t>(
            place * ((<int64_t>1) << self.leaves[i].shift)
        )
        return value_of(min(max(key, cell.low), cell.high))

    cdef double binade_reach(self, Index start, double below) noexcept:
        """How far apart, in keys, the cells of the binade that starts here may be joined."""
        cdef Index i = start
        cdef uint64_t binade = self.leaf(start).low >> 52
        cdef double count = 0
        while i < <Index>self.leaves.size() and self.leaf(i).low >> 52 == binade:
            count += self.leaf(i).count
            i += 1
        return (self.leaf(i - 1).high - self.leaf(start).low) / max(
            1.5 * cells_wanted(count, below, self.n, self.last_few), 1.0
        )

    def collect(self):
        """The cells' means, ascending, and their counts."""
        cdef Index i, kept = 0, size = self.leaves.size()
        table = np.empty((2, size))
        cdef double[:, ::1] out = table
        cdef double below = 0, reach = -1, count
        cdef uint64_t start = 0
        for i in range(size):
            count = self.leaf(i).count
            if i == 0 or self.leaf(i).low >> 52 != start >> 52:
                reach = self.binade_reach(i, below) if size > FEW_VALUES else -1
            elif 1 < i < size - 1 and self.leaf(i).high - start < reach and cells_wanted(
                out[1, kept - 1] + count, below - out[1, kept - 1], self.n, self.last_few
            ) < 1:
                out[1, kept - 1] += count
                out[0, kept - 1] += (self.mean(i) - out[0, kept - 1]) * (count / out[1, kept - 1])
                below += count
                continue
            out[0, kept], out[1, kept], start = self.mean(i), count, self.leaf(i).low
            below += count
            kept += 1
        return table[0, :kept], table[1, :kept]
