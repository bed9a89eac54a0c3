"""The Fortran module declares exactly the constants, structs and functions of kiln.h."""

import ctypes
import re
import unittest
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "core/include/kiln"
HEADER = re.sub(r"(?s)/\*.*?\*/", "", (FOLDER / "kiln.h").read_text())
MODULE = re.sub(r"!.*|&\n *", "", (FOLDER / "kiln.f90").read_text())

ALIASES = {name: base for base, name in re.findall(r"typedef (\w+) (\w+);", HEADER)}
STRUCTS = dict(re.findall(r"typedef struct (\w+) \{([^}]*)\}", HEADER))
POINTER = "type(c_ptr)"
NUMBERS = {
    "int32_t": ("integer(c_int32_t)", ctypes.c_int32),
    "uint32_t": ("integer(c_int32_t)", ctypes.c_int32),
    "int64_t": ("integer(c_int64_t)", ctypes.c_int64),
    "size_t": ("integer(c_size_t)", ctypes.c_size_t),
    "double": ("real(c_double)", ctypes.c_double),
    "char": ("character(kind=c_char)", ctypes.c_char),
}


def in_c(declarations, separator):
    """The base type, the number of stars, the name and any length of each."""
    for text in filter(str.strip, declarations.split(separator)):
        if text != "void":
            parts = re.fullmatch(r"\s*(?:const )?(\w+)(\**) (\w+)(?:\[(\d+)\])?", text)
            yield ALIASES.get(parts[1], parts[1]), len(parts[2]), parts[3], parts[4]


def in_fortran(lines):
    """The type, the attributes, the name, any length and any value of each."""
    for left, right in re.findall(r"(?m)^ *(\S.*) :: (.*)", lines):
        kind, *attributes = left.split(", ")
        for name, length, value in re.findall(r"(\w+)(?:\((.+?)\))?(?: = ([^,]+))?", right):
            yield kind, attributes, name, length or None, value


def fortran_type(base, stars):
    if stars > 0:
        return POINTER
    return f"type({base})" if base in STRUCTS else NUMBERS[base][0]


def c_type(base, stars=0, length=None):
    if length:
        return c_type(base, stars) * int(length)
    if stars > 0:
        return ctypes.c_void_p
    if base in NUMBERS:
        return NUMBERS[base][1]
    fields = [(name, c_type(b, s, n)) for b, s, name, n in in_c(STRUCTS[base], ";")]
    return type(base, (ctypes.Structure,), {"_fields_": fields})


def parameter(base, stars, name, _):
    """Its name, its type and whether it goes by value, as a handle does."""
    by_value = stars == 0 or (stars == 1 and base not in STRUCTS | NUMBERS)
    return name, fortran_type(base, stars if by_value else stars - 1), by_value


class Module(unittest.TestCase):
    maxDiff = None

    def test_constants(self):
        expected = {n.lower(): v for n, v in re.findall(r"(KILN_\w+) = (-?\d+)", HEADER)}
        found = {n: v for _, attributes, n, _, v in in_fortran(MODULE) if "parameter" in attributes}
        self.assertIn("kiln_ok", expected)
        self.assertEqual(found, expected)

    def test_structs(self):
        types = dict(re.findall(r"(?s)type, bind\(C\) :: (\w+)\n(.*?)end type", MODULE))
        self.assertIn("kiln_matrix", STRUCTS)
        self.assertEqual(types.keys(), STRUCTS.keys())
        for struct, body in STRUCTS.items():
            expected = [(fortran_type(b, s), name, n) for b, s, name, n in in_c(body, ";")]
            found = list(in_fortran(types[struct]))
            self.assertEqual([(kind, name, n) for kind, _, name, n, _ in found], expected, struct)
            self.assertEqual(int(found[0][-1]), ctypes.sizeof(c_type(struct)), struct)

    def test_functions(self):
        expected = {}
        for head, parameters in re.findall(r"(?m)^(\w[\w *]+)\(([^)]*)\);", HEADER):
            [(base, stars, name, _)] = in_c(head, ",")
            taken = [parameter(*each) for each in in_c(parameters, ",")]
            expected[name] = fortran_type(base, stars), taken

        found = {}
        interface = r"(\S+) function (kiln_\w+)\((.*)\) bind\(C\)\n((?s:.*?))end function"
        for returned, name, order, body in re.findall(interface, MODULE):
            declared = {n: (n, kind, "value" in said) for kind, said, n, _, _ in in_fortran(body)}
            found[name] = returned, [declared[each] for each in re.findall(r"\w+", order)]
        self.assertIn("kiln_run", expected)
        self.assertEqual(found, expected)


if __name__ == "__main__":
    unittest.main()
