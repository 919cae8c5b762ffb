Feature: A Page is published as a ConfigMap

  Background:
    Given system "pages" is installed

  Rule: The ConfigMap follows its Page

    Scenario: A new Page is published, and withdrawn with its deletion
      When file "page.yaml" is applied
      Then Page "home" has condition "Ready" = "True" with reason "Published"
      And ConfigMap "home" key "index.html" is "<h1>Welcome</h1>"
      When Page "home" is deleted
      Then ConfigMap "home" does not exist

    Scenario: A new title is published as text, not as markup
      Given file "page.yaml" is applied
      And Page "home" has condition "Ready" = "True"
      When Page "home" field ".spec.title" is set to "Q&A"
      Then ConfigMap "home" key "index.html" is "<h1>Q&amp;A</h1>"
      And Page "home" has condition "Ready" = "True"

    Scenario: A change made while the operator is down is caught up with
      Given file "page.yaml" is applied
      And Page "home" has condition "Ready" = "True"
      When system "pages" is stopped
      And Page "home" field ".spec.title" is set to "Back soon"
      And system "pages" is started
      Then ConfigMap "home" key "index.html" is "<h1>Back soon</h1>"

  Rule: Damage is repaired, and additions are left alone

    Background:
      Given file "page.yaml" is applied
      And Page "home" has condition "Ready" = "True"

    Scenario: A deleted ConfigMap returns
      When ConfigMap "home" is deleted
      Then ConfigMap "home" key "index.html" is "<h1>Welcome</h1>"

    Scenario: A user's annotation and key survive a repair
      When ConfigMap "home" is annotated with "example.com/on-call" = "blue"
      And ConfigMap "home" key "robots.txt" is set to "Disallow: /"
      And Page "home" is reconciled
      Then the changes to ConfigMap "home" are preserved
