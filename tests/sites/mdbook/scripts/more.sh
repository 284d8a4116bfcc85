opsctl more-one
opsctl more-two
opsctl more-three
opsctl more-four
opsctl more-five
