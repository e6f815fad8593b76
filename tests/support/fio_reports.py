"""Invented fio reports, cut down to the keys that are read."""

import json


def part(megabytes=0, operations=0, runtime=0, percentiles=None, mean_us=100):
    table = {f"{share:f}": value * 1000 for share, value in (percentiles or {}).items()}
    return {
        "io_bytes": megabytes * 10**6,
        "io_kbytes": megabytes * 10**6 // 1024,
        "total_ios": operations,
        "runtime": runtime,
        "lat_ns": {"mean": mean_us * 1000},
        "clat_ns": {"percentile": table},
    }


def job(name="test", group=0, read=None, write=None, options=None, **more):
    return {
        "jobname": name,
        "groupid": group,
        "error": 0,
        "job options": options or {"rw": "read", "bs": "4k", "direct": "1"},
        "read": read or part(),
        "write": write or part(),
        **more,
    }


def document(*jobs, **more):
    return json.dumps({"fio version": "fio-3.33", "jobs": list(jobs), **more}, indent=2) + "\n"
