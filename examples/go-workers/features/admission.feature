Feature: A Worker's image must be pinned

  Background:
    Given system "workers" is installed

  @id:W7
  Scenario Outline: A new Worker with the image <image> is rejected
    Then applying this is rejected with "must be pinned":
      """
      apiVersion: queue.example.com/v1
      kind: Worker
      metadata: {name: mailer}
      spec: {image: "<image>", secretName: broker}
      """

    Examples:
      | image                     |
      | example.com/mailer:latest |
      | example.com:5000/mailer   |

  @id:W8
  Scenario: A Worker cannot be unpinned later
    Given file "../config/samples/queue_v1_worker.yaml" is applied
    Then applying this is rejected with "must be pinned":
      """
      apiVersion: queue.example.com/v1
      kind: Worker
      metadata: {name: mailer}
      spec: {image: registry.k8s.io/pause, secretName: broker}
      """
