# Each digest was recorded by operator-controller (July 2026).
# `secret` is the value under key "manifest" of Secret demo/source.
# 1: one inline object
- phase:
    name: config
    objects:
    - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: one, namespace: demo}, data: {key: value}}
  digest: sha256:b33f9c042fb3ea506238a5a328d2a249437e2b45261a0664502ac39b18acf2cc
# 2: the same object from a Secret (other key order, spaces); also when gzipped
- secret: '{ "kind": "ConfigMap", "data": {"key": "value"}, "metadata": {"namespace": "demo", "name": "one"}, "apiVersion": "v1" }'
  phase:
    name: config
    objects:
    - ref: {name: source, namespace: demo, key: manifest}
  digest: sha256:b33f9c042fb3ea506238a5a328d2a249437e2b45261a0664502ac39b18acf2cc
# 3: two objects, not in alphabetical order; collisionProtection is not hashed
- phase:
    name: pair
    collisionProtection: None
    objects:
    - object: {apiVersion: v1, kind: ServiceAccount, metadata: {name: zed, namespace: demo}}
      collisionProtection: IfNoController
    - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: abe, namespace: demo, labels: {tier: web}}, data: {b: "2", a: "1", B: "3"}}
  digest: sha256:fc6765e381146c3ea2d755738c3ba6b3f93d2f6ea37bbc5e37eff98a3dd53485
# 4: non-ASCII text, HTML characters, control characters
- phase:
    name: text
    objects:
    - object:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: text, namespace: demo}
        data: {html: "<a href='/x'>R&D</a>", intl: "Grüße 日本語 🌱", ctl: "q\" b\\ \n\t\r\b\f\x01\u2028\u2029"}
  digest: sha256:28745d1c124c65f571b189f95a4322c1e9c3e329b5b8327cb8a8c00699064ce5
# 5: numbers inline (the kind need not exist: digests are recorded before anything is applied)
- phase:
    name: numbers
    objects:
    - object:
        apiVersion: example.com/v1
        kind: Widget
        metadata: {name: w, namespace: demo}
        spec: {int: 3, neg: -7, whole: 2.0, frac: 0.5, small: 0.00001, tiny: 1.0e-7, huge: 1.0e+21, big: 9007199254740993, flag: true, nothing: null, list: [], map: {}}
  digest: sha256:8e3b604487baca63d4a489fb9542127da22f5e9e1b45050563f12896328af8d0
# 6: the same text from a Secret: 9007199254740993 becomes 9007199254740992
- secret: '{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"w","namespace":"demo"},"spec":{"int":3,"neg":-7,"whole":2.0,"frac":0.5,"small":0.00001,"tiny":1.0e-7,"huge":1.0e+21,"big":9007199254740993,"flag":true,"nothing":null,"list":[],"map":{}}}'
  phase:
    name: numbers
    objects:
    - ref: {name: source, namespace: demo, key: manifest}
  digest: sha256:a87267ee287d191549e409695443701753e82eb2adbbd30e382b464dee6bb40f
# 7: no objects
- phase: {name: empty, objects: []}
  digest: sha256:5f5238449bd62980e4cd3755e310c4e7858e1540c42fc81ab650c63eb8ee1744
