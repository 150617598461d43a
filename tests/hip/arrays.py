"""The calls on arrays and textures that textures.cu lacks: arrays.py LIBRARY NAME [WORD...]."""

import ctypes
import struct
import sys
from ctypes import byref, c_size_t, c_void_p

LIBRARY, NAME, *WORDS = sys.argv[1:]
runtime = ctypes.CDLL(LIBRARY)
WIDTH, HEIGHT = 128, 64
ROW = 4 * WIDTH
FLOAT, LAYERED = 32, 1
UP, DOWN, ACROSS = 1, 2, 3
HOST, ARRAY = 1, 10


def call(name, *arguments):
    given = [c_size_t(value) if isinstance(value, int) else value for value in arguments]
    assert getattr(runtime, name)(*given) == 0, name


def create(name, *arguments):
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle.value


def values(word):
    """Other ones if the word is among those given."""
    start = len(word) + 1000 * (word in WORDS)
    return (ctypes.c_float * (WIDTH * HEIGHT))(*range(start, start + WIDTH * HEIGHT))


def plane(word):
    array = create("hipArrayCreate", struct.pack("2Q2I", WIDTH, HEIGHT, FLOAT, 1))
    call("hipMemcpyToArray", array, 0, 0, values(word), ROW * HEIGHT, UP)
    return array


def texture(array, view=None):
    return create("hipTexObjectCreate", struct.pack("2Q128x", 0, array), bytes(104), view)


def run_as_graph(stream, *work):
    graph = c_void_p()
    call("hipStreamBeginCapture", stream, 0)
    call(*work)
    call("hipStreamEndCapture", stream, byref(graph))
    call("hipGraphLaunch", create("hipGraphInstantiate", graph, None, None, 0), stream)
    call("hipStreamSynchronize", stream)


def copies():
    first, second, rows, back = plane("whole"), plane("second"), values("rows"), values("")
    call("hipMemcpyHtoA", first, 8, values("line"), 40)
    call("hipMemcpyAtoA", second, 100, first, 4, 60)
    source = struct.pack("7Q", 4, 1, HOST, ctypes.addressof(rows), 0, 0, ROW)
    target = struct.pack("7Q", 16, 30, ARRAY, 0, 0, first, 0)
    call("hipMemcpyParam2D", source + target + struct.pack("2Q", 80, 5))
    call("hipMemcpy2DArrayToArray", second, 40, 7, first, 12, 29, 200, 8, ACROSS)
    call("hipMemcpy2DFromArrayAsync", back, ROW, second, 0, 0, ROW, HEIGHT, DOWN, None)
    call("hipStreamSynchronize", None)
    call("hipMemcpyAtoH", back, first, 8, 8)
    print(back[0], back[26], back[8 * WIDTH + 11])
    call("hipArrayDestroy", first)


def stored():
    """The handles lie in a table. The first word names the compiled textures.cu."""
    module = create("hipModuleLoad", WORDS[0].encode())
    kernel = create("hipModuleGetFunction", module, b"_Z7look_upPfPKP13__hip_texture")
    to, table = (c_void_p(create("hipMalloc", size)) for size in (ROW * HEIGHT, 16))
    textures = [texture(plane("even")), texture(plane("odd"))]
    handles = struct.pack("2Q", *textures[::-1 if "swapped" in WORDS else 1])
    call("hipMemcpy", table, handles, 16, UP)
    arguments = (c_void_p * 2)(ctypes.addressof(to), ctypes.addressof(table))
    stream = create("hipStreamCreate")
    launch = "hipModuleLaunchKernel", kernel, HEIGHT, 1, 1, WIDTH, 1, 1, 0, stream, arguments, None
    if "graph" in WORDS:
        run_as_graph(stream, *launch)
    else:
        call(*launch)
    back = values("")
    call("hipMemcpy", back, to, ROW * HEIGHT, DOWN)
    print(back[0], back[1])


def layers_of_a_line():
    array = create("hipArray3DCreate", struct.pack("3Q4I", WIDTH, 0, 3, FLOAT, 1, LAYERED, 0))
    call("hipMemcpyHtoA", array, 0, values(""), ROW)


def captured():
    stream = create("hipStreamCreate")
    run_as_graph(stream, "hipMemcpy2DFromArrayAsync", create("hipMalloc", ROW), ROW, plane(""),
                 0, 0, ROW, 1, ACROSS, stream)


{
    "copies": copies,
    "stored": stored,
    "captured": captured,
    "layers_of_a_line": layers_of_a_line,
    "texture": lambda: texture(plane("")),
    "view": lambda: texture(plane(""), bytes(112)),
    "reference": lambda: call("hipTexRefSetArray", bytes(128), plane(""), 0),
    "part_of_an_element": lambda: call("hipMemcpyHtoA", plane(""), 0, values(""), 6),
    "part_by_count": lambda: call("hipMemcpyToArray", plane(""), 0, 0, values(""), 32 * ROW, UP),
}[NAME]()
