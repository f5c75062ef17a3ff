package registers

// The registers of a switch's own hardware.
var (
	FansFitted     = Page{Register: 0x9001}
	FansOutOfRange = Page{Register: 0x9007}
	Temperature    = Page{Register: 0x900a}
	Supplies       = Page{Register: 0x900d}
	General        = Page{Register: 0x9020}
	Nameplate      = Page{Register: 0x9021}
)

// FanSpeed is the register of one tachometer.
func FanSpeed(fan uint8) Page { return Page{Register: 0x9003, Number: fan} }

// FanLimits is the register of one tachometer's limits.
func FanLimits(fan uint8) Page { return Page{Register: 0x9004, Number: fan} }

// Chassis holds whole registers, and is written with Put.
type Chassis = Port

const supplySize = 80

// HealthyChassis is an MQM9790-NS2F that has been up for three days, at 66 °C with a peak of 71 and levels of 105 and
// 95. Its supplies give 236 W and 41 W, and its fans 1 to 14 run at 6,000 rpm plus 100 times their number.
func HealthyChassis(serial string) Chassis {
	c := Chassis{}
	Put(c, Nameplate, 0x00, []byte(serial)...)
	Put(c, Nameplate, 0x20, []byte("MQM9790-NS2F")...)
	Put(c, Nameplate, 0x38, []byte("A4")...)
	Put(c, Nameplate, 0x40, []byte("Quantum-2 Unmanaged")...)
	Put[uint32](c, General, 0x1c, 3*86400)
	Put[int16](c, Temperature, 0x06, 66*8, 0, 71*8, 0, 105*8, 0, 95*8)
	for supply, watts := range []uint32{236, 41} {
		Put(c, Supplies, supply*supplySize, 0x50000010, 2, 1<<31|watts)
		Put(c, Supplies, supply*supplySize+0x10, append([]byte("PSU-SN"), '0'+byte(supply))...)
		Put(c, Supplies, supply*supplySize+0x30, []byte("MTEF-PSF-AC-I")...)
	}
	Put[uint16](c, FansFitted, 4, 0x7ffe)
	Put[uint16](c, FansOutOfRange, 0, 0)
	for fan := uint8(1); fan <= 14; fan++ {
		Put(c, FanSpeed(fan), 0, uint16(fan)<<8, 0, 0, 6000+100*uint16(fan))
		Put(c, FanLimits(fan), 0, uint16(fan)<<8, 0, 0, 4500, 0, 25000)
	}
	return c
}

// PullCord leaves a supply in its bay, with no power, no fan and no watts.
func (p Port) PullCord(supply int) { Put[uint32](p, Supplies, supply*supplySize, 0x50000000, 0, 0) }

// SlowFan sets a fan's speed, and has the switch flag it.
func (p Port) SlowFan(fan uint8, rpm uint16) {
	Put(p, FanSpeed(fan), 6, rpm)
	p[FansOutOfRange][1-fan/8] |= 1 << (fan % 8)
}

// Heat sets the chip's temperature.
func (p Port) Heat(celsius int16) { Put(p, Temperature, 0x06, 8*celsius) }
