apiVersion: example.com/v1
kind: Page
metadata: {name: home}
spec: {title: Welcome}
