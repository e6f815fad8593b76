---
# What to run each night, when, and whom to tell. See docs/nightly.md.
nightly_settings: "{{ joulelab_nightly | default({}) }}"

# `absent` removes the timer, whatever the settings say. Bundles and history stay.
nightly_state: ""

# Where the bundles go, and the folder with the history.
nightly_results_dir: "{{ results_dir | default('results') }}"
