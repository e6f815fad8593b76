"""The first bytes of RAID, LVM and LUKS members and of a partitioned disk, made without their tools or drivers."""

import struct
import zlib

SECTOR = 512


def raid():
    """md's superblock 1.2, which is 4 KiB into the device."""
    block = bytearray(256)
    struct.pack_into("<II", block, 0, 0xA92B4EFC, 1)
    block[16:32] = bytes(range(1, 17))
    struct.pack_into("<Q", block, 144, 8)
    total = sum(struct.unpack("<64I", block))
    struct.pack_into("<I", block, 216, (total & 0xFFFFFFFF) + (total >> 32))
    return bytes(8 * SECTOR) + block


def lvm():
    body = (struct.pack("<I", 32) + b"LVM2 001" + b"a" * 32).ljust(SECTOR - 20, b"\0")
    checksum = zlib.crc32(body, 0xF597A6CF ^ 0xFFFFFFFF) ^ 0xFFFFFFFF
    return bytes(SECTOR) + b"LABELONE" + struct.pack("<QI", 1, checksum) + body


def luks():
    return (b"LUKS\xba\xbe\x00\x01aes").ljust(168, b"\0") + b"11111111-2222-3333-4444-555555555555"


def partition_table(*partitions):
    """Each partition is its first sector and its number of sectors."""
    entries = b"".join(struct.pack("<4xB3xII", 0x83, start, sectors) for start, sectors in partitions)
    return bytes(440) + b"\x01\x02\x03\x04\0\0" + entries.ljust(64, b"\0") + b"\x55\xaa"
