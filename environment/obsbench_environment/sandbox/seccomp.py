"""A seccomp filter against memory that no process's size would show, and so no cap would count."""

import errno
import platform
import struct

# machine: (its audit number, [memfd_create, memfd_secret, shmget, msgget, semget, io_uring_setup])
SYSTEM_CALLS = {
    "x86_64": (0xC000003E, [319, 447, 29, 68, 64, 425]),
    "aarch64": (0xC00000B7, [279, 447, 194, 186, 190, 425]),
}
LOAD, JUMP_IF_EQUAL, JUMP_IF_AT_LEAST, RETURN = 0x20, 0x15, 0x35, 0x06
ALLOW, DENY = 0x7FFF0000, 0x00050000 | errno.ENOSYS
FIRST_X32_CALL = 0x40000000


def seccomp_program() -> bytes:
    architecture, denied = SYSTEM_CALLS[platform.machine()]
    # Each is (operation, steps to skip if true, if false, operand). Every jump lands on the last one.
    program = [
        (LOAD, 0, 0, 4),
        (JUMP_IF_EQUAL, 0, len(denied) + 3, architecture),
        (LOAD, 0, 0, 0),
        (JUMP_IF_AT_LEAST, len(denied) + 1, 0, FIRST_X32_CALL),
        *((JUMP_IF_EQUAL, len(denied) - index, 0, call) for index, call in enumerate(denied)),
        (RETURN, 0, 0, ALLOW),
        (RETURN, 0, 0, DENY),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
