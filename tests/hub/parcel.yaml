apiVersion: hub.example.com/v1
kind: Parcel
metadata: {name: web}
spec: {text: one}
