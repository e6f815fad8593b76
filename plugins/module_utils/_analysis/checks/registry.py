"""Every check. To add one, write a function in the file of its subject, and list it here and in docs/method.md."""

from __future__ import annotations

from ..energy.observation import Member, Observation
from . import attribution, foreign_io, machine, network, readings, sampling, steadiness, timing, unserved, work
from .finding import Check

OF_A_NODE: tuple[Check[Member], ...] = (
    work.nothing_done,
    unserved.reads,
    unserved.writes,
    unserved.metadata,
    unserved.unchecked,
    network.link,
    network.client_cpu,
    network.together,
    network.client_cache,
    machine.frequency,
    timing.clock_step,
    work.load_level,
    work.mix,
    work.rate,
    steadiness.warm_up,
    machine.throttling,
    machine.foreign_load,
    foreign_io.check,
    machine.contact,
    work.notes,
)
OF_THE_WHOLE: tuple[Check[Observation], ...] = (
    timing.together,
    work.no_window,
    attribution.overlapping,
    sampling.coverage,
    sampling.counter_fault,
    sampling.few_samples,
    readings.no_power,
    readings.absurd,
    sampling.channels,
    sampling.error,
    steadiness.stability,
    attribution.tail,
    attribution.unsettled,
    timing.alignment,
    readings.doubtful_log,
    readings.overflow,
    readings.glitch,
    readings.frozen,
    readings.apparent_power,
)
