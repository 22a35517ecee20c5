- insert:
    - id: dshmem
      name: ./index.js
