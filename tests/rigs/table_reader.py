"""For each directed path on standard input, prints the first block of a SwitchPortStateTable.

It runs under the simulator, stays alive between reads, and waits in poll() before it receives.
"""

import ctypes
import struct
import sys

umad = ctypes.CDLL("libibumad.so.3", ctypes.RTLD_GLOBAL)
preloaded = ctypes.CDLL(None)  # finds the responder's functions before libibumad's
port = umad.umad_open_port(b"ibsim0", 0)  # only the simulator has a device of this name
assert port >= 0
agent = preloaded.umad_register(port, 0x81, 1, 0, None)
start = umad.umad_size()

for transaction, line in enumerate(sys.stdin, 1):
    path = bytes(map(int, line.split(",")))
    message = ctypes.create_string_buffer(start + 256)
    struct.pack_into(">4B3xBQH14x2H92x64s", message, start, 1, 0x81, 1, 1, len(path) - 1,
                     transaction, 0x34, 0xFFFF, 0xFFFF, path)
    umad.umad_set_addr(message, 0xFFFF, 0, 0, 0)
    assert preloaded.umad_send(port, agent, message, 256, 10_000, 0) == 0
    assert umad.umad_poll(port, -1) == 0
    assert preloaded.umad_recv(port, message, ctypes.byref(ctypes.c_int(256)), 0) == agent
    print(message[start + 64:start + 128].hex(), flush=True)
