/* Parses one flat JSON array of logprobs, integers or booleans straight into a typed buffer.
 *
 * It takes only what it is sure of, and otherwise returns None so that the plain parser decides. It is optional:
 * records.py has a slower way to the same values.
 */
#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the digit tricks need a little-endian machine"
#endif

#define INLINE static inline __attribute__((always_inline))
#define EACH_BYTE(value) (0x0101010101010101ULL * (value))
#define MOST_EXPONENT 60

typedef const unsigned char *Text;
enum Kind { FLOATS = 'f', INTEGERS = 'i', BOOLEANS = 'b' };

static double powers[2 * MOST_EXPONENT + 1];
#define TEN_TO(exponent) powers[(exponent) + MOST_EXPONENT]

/* The next eight bytes, with zeros for any past the end. */
INLINE uint64_t peek(Text p, Text end) {
    uint64_t word = 0;
    if (__builtin_expect(end - p >= 8, 1)) memcpy(&word, p, 8);
    else memcpy(&word, p, end - p);
    return word;
}

INLINE int starts(Text p, Text end, const char *word) {
    return end - p >= (Py_ssize_t)strlen(word) && memcmp(p, word, strlen(word)) == 0;
}

/* A word's bytes as digits, and the top bit of each byte that is not one. */
#define AS_DIGITS(word) ((word) ^ EACH_BYTE('0'))
#define NON_DIGITS(digits) ((((digits) + EACH_BYTE(0x76)) | (digits)) & EACH_BYTE(0x80))

INLINE int count_digits(uint64_t non_digits) { return non_digits ? __builtin_ctzll(non_digits) / 8 : 8; }

/* Eight digits, the first in the lowest byte, as a number. */
INLINE uint32_t join_digits(uint64_t digits) {
    digits = (digits * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FFULL;
    digits = (digits * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFFULL;
    return (uint32_t)(digits * (1 + (10000ULL << 32)) >> 32);
}

/* Reads up to eight digits without a branch on how many there are, and returns that count. */
INLINE int read_digits(Text p, Text end, uint32_t *value) {
    uint64_t digits = AS_DIGITS(peek(p, end));
    int count = count_digits(NON_DIGITS(digits));
    *value = count ? join_digits(digits << (64 - 8 * count)) : 0;
    return count;
}

/* Reads the first 16 digits after a decimal point, and returns how many there are, up to 24. Writers print from 15
 * to 22, unpredictably, so what follows the last digit is masked to zeros, and not branched on. */
INLINE int read_fraction(Text p, Text end, double *value) {
    uint64_t words[3] = {0, 0, 0};
    if (__builtin_expect(end - p >= 24, 1)) memcpy(words, p, 24);
    else for (int i = 0; i < end - p; i++) words[i / 8] |= (uint64_t)p[i] << (i % 8 * 8);
    uint64_t first = AS_DIGITS(words[0]), second = AS_DIGITS(words[1]), stops = NON_DIGITS(first);
    if (stops) {
        *value = join_digits(first & (((stops & -stops) >> 7) - 1)) * 1e-8;
        return count_digits(stops);
    }
    stops = NON_DIGITS(second);
    *value = (int64_t)(join_digits(first) * 100000000ULL + join_digits(second & (((stops & -stops) >> 7) - 1))) * 1e-16;
    return 8 + count_digits(stops) + (count_digits(NON_DIGITS(AS_DIGITS(words[2]))) & -(stops == 0));
}

/* Each item reader returns the end of its item, or NULL. The caller checks that a separator follows. */
INLINE Text read_integer(Text p, Text end, int32_t *out) {
    int is_negative = *p == '-';
    uint32_t value;
    p += is_negative;
    int count = read_digits(p, end, &value);
    if (count == 0 || ((count > 1) & (*p == '0'))) return NULL;
    *out = is_negative ? -(int32_t)value : (int32_t)value;
    return p + count;
}

INLINE Text read_boolean(Text p, Text end, uint8_t *out) {
    *out = *p == 't';
    return starts(p, end, "true") ? p + 4 : starts(p, end, "false") ? p + 5 : NULL;
}

INLINE Text read_word(Text p, Text end, int is_negative, float *out) {
    *out = NAN;
    if (!is_negative && starts(p, end, "NaN")) return p + 3;
    if (!is_negative && starts(p, end, "null")) return p + 4;
    *out = is_negative ? -INFINITY : INFINITY;
    return starts(p, end, "Infinity") ? p + 8 : NULL;
}

INLINE Text read_float(Text p, Text end, float *out) {
    int is_negative = *p == '-', count = 1;
    uint32_t whole, exponent;
    p += is_negative;
    if (end - p > 1 && p[1] == '.' && (unsigned)(*p - '0') < 10) whole = *p - '0';
    else if ((count = read_digits(p, end, &whole)) == 0) return read_word(p, end, is_negative, out);
    else if (count > 1 && *p == '0') return NULL;
    Text whole_end = p += count;

    double fraction = 0;
    if (p < end && *p == '.') {
        if ((count = read_fraction(++p, end, &fraction)) == 0) return NULL;
        p += count;
    }
    /* The number lies between these two, which allow for rounding and for the digits that were not read. */
    double low = (whole + fraction) * (1 - 1e-14), high = (whole + fraction) * (1 + 1e-14) + (count > 16) * 2e-16;
    if (p < end && (*p | 0x20) == 'e') {
        int sign = ++p < end && (*p == '-' || *p == '+') ? *p++ : '+';
        if ((count = read_digits(p, end, &exponent)) == 0 || exponent > MOST_EXPONENT) return NULL;
        double scale = TEN_TO(sign == '-' ? -(int)exponent : (int)exponent);
        low *= scale, high *= scale, p += count;
    }
    /* Parsers differ on whether the integer -0 keeps its sign. */
    if (p == whole_end && is_negative && whole == 0) return NULL;
    /* If both round to one float32, so does the number. They do for every float32 that was printed in full. */
    *out = is_negative ? -(float)low : (float)low;
    return high < 1e38 && (float)low == (float)high ? p : NULL;
}

/* How often the `size` bytes before `p` repeat from `p` on. Masks, labels and sentinels come in long runs. */
INLINE Py_ssize_t count_repeats(Text p, Text end, Py_ssize_t size) {
    Text q = p;
    while (end - q >= 16 && memcmp(q, q - size, 16) == 0) q += 16;
    return q == p ? 0 : (q - p) / size;
}

/* Returns the text after the closing bracket, or NULL. */
INLINE Text read_array(Text p, Text end, enum Kind kind, void *out, Py_ssize_t capacity, Py_ssize_t *length) {
    Py_ssize_t n = 0;
    while (p < end && n < capacity) {
        Text item = p;
        p = kind == FLOATS     ? read_float(p, end, (float *)out + n)
            : kind == INTEGERS ? read_integer(p, end, (int32_t *)out + n)
                               : read_boolean(p, end, (uint8_t *)out + n);
        n++;
        if (p == NULL || end - p < 2) return NULL;
        if (*p != ',') {
            *length = n;
            return *p == ']' ? p + 1 : NULL;
        }
        p++;
        if (*p == ' ') p++;
        Py_ssize_t size = p - item, repeats = count_repeats(p, end, size);
        if (repeats == 0) continue;
        if (repeats > capacity - n) return NULL;
        if (kind == BOOLEANS) {
            memset((uint8_t *)out + n, ((uint8_t *)out)[n - 1], repeats);
        } else {
            uint32_t bits;
            memcpy(&bits, (char *)out + 4 * (n - 1), 4);
            for (Py_ssize_t i = n; i < n + repeats; i++) memcpy((char *)out + 4 * i, &bits, 4);
        }
        n += repeats;
        p += repeats * size;
    }
    return NULL;
}

static PyObject *scan(PyObject *module, PyObject *args) {
    Py_buffer text, out;
    Py_ssize_t start, stop, length = 0;
    int kind;
    if (!PyArg_ParseTuple(args, "y*nnCw*", &text, &start, &stop, &kind, &out)) return NULL;
    Text base = text.buf, after = NULL;
    if (0 <= start && start <= stop && stop <= text.len) {
        Text p = base + start, end = base + stop;
        if (kind == FLOATS) after = read_array(p, end, FLOATS, out.buf, out.len / 4, &length);
        if (kind == INTEGERS) after = read_array(p, end, INTEGERS, out.buf, out.len / 4, &length);
        if (kind == BOOLEANS) after = read_array(p, end, BOOLEANS, out.buf, out.len, &length);
    }
    PyObject *result = after ? Py_BuildValue("nn", length, (Py_ssize_t)(after - base)) : Py_NewRef(Py_None);
    PyBuffer_Release(&text);
    PyBuffer_Release(&out);
    return result;
}

static PyMethodDef methods[] = {{"scan", scan, METH_VARARGS, "See _kernel.pyi."}, {NULL, NULL, 0, NULL}};
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_kernel", NULL, 0, methods};

PyMODINIT_FUNC PyInit__kernel(void) {
    for (int exponent = -MOST_EXPONENT; exponent <= MOST_EXPONENT; exponent++) TEN_TO(exponent) = pow(10, exponent);
    return PyModule_Create(&definition);
}
