---
# What every scenario starts from. Each adds an inventory.yml, a converge.yml and tests/.
prerun: false
ansible:
  cfg:
    defaults:
      forks: 20
      inject_facts_as_vars: false
      interpreter_python: auto_silent
      callback_result_format: yaml
      display_skipped_hosts: false
    connection:
      pipelining: true
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
  executor:
    backend: ansible-playbook
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/inventory.yml
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory.yml
  playbooks:
    create: ../shared/create.yml
    destroy: ../shared/destroy.yml
    verify: ../shared/verify.yml
scenario:
  create_sequence: [create]
  converge_sequence: [create, converge]
  destroy_sequence: [destroy]
  test_sequence: [destroy, create, converge, verify, destroy]
